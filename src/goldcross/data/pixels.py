"""Decode a data set once, into the array that all of its cells map into memory."""

import shutil

import numpy as np
from PIL import Image

from goldcross.data.dataset import Dataset
from goldcross.data.decode import decode_rows
from goldcross.errors import StudyError
from goldcross.files import Location, atomic
from goldcross.jobs import progress


def write_pixels(
    source: Location, labels: Location, output: Location, *, size: int, workers: int
) -> None:
    """Write uint8 of shape (rows, size, size, 3). Pictures are stretched, so nothing is cut off."""
    dataset = Dataset.load(labels)
    count = int(dataset.row.max()) + 1

    def resize(picture: Image.Image) -> np.ndarray:
        return np.asarray(picture.resize((size, size), Image.Resampling.BICUBIC))

    with atomic(output) as partial:
        # A memory map that meets a full disk kills the process, with no message.
        if (needed := count * size * size * 3) > shutil.disk_usage(partial.parent).free:
            raise StudyError(
                f"{output}: needs {needed / 1e9:.1f} GB. Free some disk, or move the cache "
                "with `--config resources=FOLDER`."
            )
        pixels = np.lib.format.open_memmap(partial, "w+", np.uint8, (count, size, size, 3))
        decoded = decode_rows(source, dataset, resize, workers=workers)
        for row, picture in progress(decoded, count, "Decoding, image"):
            pixels[row] = picture
        pixels.flush()
