"""The notes at the top of the report. The sentences are in `notes.txt`."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd

from goldcross.analysis.frames import select
from goldcross.base.errors import listing
from goldcross.core.metrics import MIN_IMAGES_PER_SIDE, scorable
from goldcross.data.dataset import Dataset
from goldcross.report.render import paragraph


def report_notes(
    cells: pd.DataFrame, filters: pd.DataFrame, datasets: Mapping[str, Dataset]
) -> list[str]:
    """What a reader should know about each data set, and the warnings about labelers' filters."""
    notes = [
        f"{name}: {note}"
        for name, dataset in datasets.items()
        for note in _dataset_notes(dataset, select(cells, {"dataset": name}))
    ]
    return notes + [
        f"{row.dataset}, labeler {row.labeler}, filter {row['filter']}: {row.warning}"
        for _, row in filters[filters.warning != ""].iterrows()
    ]


def _dataset_notes(dataset: Dataset, cells: pd.DataFrame) -> Iterator[str]:
    yield from (note.text for note in dataset.notes)
    classes, targets = np.array(dataset.classes), dataset.targets
    if unused := int((~dataset.labelled & (dataset.split != "train")).sum()):
        yield paragraph("notes.txt", "unused_images", unused)
    if unscored := classes[~scorable(targets[dataset.labelled_in("test")])].tolist():
        names = listing(unscored, len(unscored))
        yield paragraph("notes.txt", "unscored_classes", names, MIN_IMAGES_PER_SIDE)
    if unseen := classes[~targets[dataset.pool].any(axis=0)].tolist():
        yield paragraph("notes.txt", "unseen_classes", listing(unseen))
    fair = len(dataset.representative(gold := dataset.labelled_in("train")))
    if fair < len(gold) and cells.n_gold.max() > fair:
        yield paragraph("notes.txt", "picked_labels", fair)
    if copies := cells.n_test_copies.max():
        yield paragraph("notes.txt", "test_copies", copies, dataset.split_given)
