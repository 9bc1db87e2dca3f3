"""A crossover for each class, computed from the test predictions that the cells saved."""

from collections.abc import Iterator
from dataclasses import asdict

import numpy as np
import pandas as pd

from goldcross.analysis.frames import read_logits
from goldcross.analysis.gains import paired_gains
from goldcross.base.records import Row
from goldcross.core.crossover import locate
from goldcross.core.metrics import scorable
from goldcross.core.resampling import class_influence, resampling_noise
from goldcross.data.dataset import Dataset

COLUMNS = [
    *("class", "n_test", "estimate", "low", "high", "status", "after", "before"),
    *("first_gain", "last_gain"),
]
_CLASSES_AT_ONCE = 16  # This limits memory, which grows as classes * cells * test images.


def class_crossovers(cells: pd.DataFrame, dataset: Dataset) -> Iterator[Row]:
    """A row for each class that has enough test images for an AUC.

    `cells` holds one arm. Each class takes its own best weak count at each gold count.
    """
    test = dataset.labelled_in("test")
    targets = dataset.targets[test]
    scored = np.flatnonzero(scorable(targets))
    for columns in np.split(scored, range(_CLASSES_AT_ONCE, len(scored), _CLASSES_AT_ONCE)):
        aucs, influences = zip(
            *(
                class_influence(targets[:, column], logits[:, column])
                for logits in map(read_logits, cells.path)
                for column in columns
            ),
            strict=True,
        )
        noise = resampling_noise(influences, dataset.group[test])
        for offset, column in enumerate(columns):
            of_class = slice(offset, None, len(columns))
            curve = paired_gains(cells.assign(auc=aucs[of_class]), noise[:, of_class]).curve("best")
            yield asdict(locate(curve)) | {
                "class": dataset.classes[column],
                "n_test": int(targets[:, column].sum()),
                "first_gain": curve.mean[0],
                "last_gain": curve.mean[-1],
            }
