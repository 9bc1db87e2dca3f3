"""The next batch to label, as a sheet that `more_labels` reads back."""

from pathlib import Path

import pandas as pd

from goldcross.analysis.frames import write_frame
from goldcross.base.fingerprints import fingerprint
from goldcross.data.dataset import Dataset


def write_sheet(
    folder: Path, name: str, images: list[str], dataset: Dataset, group_columns: list[str]
) -> Path:
    """People fill it in where it lies, so it is no rule's output, and is never written twice."""
    path = folder / f"{name}-{len(images)}-{fingerprint(images)[:6]}.csv"
    if not path.exists():
        blank = ["label"] if dataset.exclusive else dataset.classes
        sheet = pd.DataFrame({"image": images}).reindex(columns=["image", *blank, *group_columns])
        # With this mark, Excel reads the names as UTF-8.
        write_frame(sheet, path, encoding="utf-8-sig")
    return path
