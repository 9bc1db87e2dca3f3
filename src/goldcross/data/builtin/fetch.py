"""Fetch one file of a built-in data set, into a folder of its own."""

from pathlib import Path

import numpy as np

from goldcross.base.files import Location, write_arrays, write_text
from goldcross.data.builtin import load_builtin
from goldcross.data.download import download


def fetch_file(builtin: str, name: str, stamp: Location) -> None:
    """Fetch the download `name` into the folder of `stamp`, and then write that empty file."""
    folder = Path(stamp).parent
    if builtin == "digits":
        _write_digits(folder)
    else:
        (wanted,) = (file for file in load_builtin(builtin).downloads() if file.name == name)
        download(wanted, folder)
    write_text(stamp, "")


def _write_digits(folder: Path) -> None:
    from sklearn.datasets import load_digits  # Slow to import, and no other data set needs it.

    digits = load_digits()
    images = np.round(digits.images * (255 / 16)).astype(np.uint8)
    write_arrays(folder / "digits.npz", images=images, labels=digits.target)
