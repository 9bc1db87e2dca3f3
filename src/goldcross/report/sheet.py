"""The next batch of images to label, as a sheet that the setting `more_labels` reads back."""

from pathlib import Path

import pandas as pd

from goldcross.analysis.frames import write_frame
from goldcross.base.fingerprints import fingerprint
from goldcross.data.dataset import Dataset


def write_sheet(
    folder: Path, name: str, images: list[str], dataset: Dataset, group_columns: list[str]
) -> Path:
    """Write a sheet with an empty row for each image, and return its path.

    People fill the sheet in where it is, so an existing sheet is never overwritten. For the same
    reason it must not be the output of a rule, which Snakemake would delete before a rerun.
    """
    path = folder / f"{name}-{len(images)}-{fingerprint(images)[:6]}.csv"
    if not path.exists():
        label_columns = ["label"] if dataset.exclusive else dataset.classes
        columns = ["image", *label_columns, *group_columns]
        sheet = pd.DataFrame({"image": images}).reindex(columns=columns)
        # Excel reads a CSV file as UTF-8 only if it starts with a byte order mark.
        write_frame(sheet, path, encoding="utf-8-sig")
    return path
