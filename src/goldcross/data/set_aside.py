"""Take some groups out of the pool, for graded labelers to learn from."""

from dataclasses import replace

import numpy as np

from goldcross.data.dataset import ASIDE, Dataset
from goldcross.data.draw import random_keys


def set_aside(dataset: Dataset, share: float) -> Dataset:
    """Each group goes with this probability, whatever its labels and whichever others there are."""
    _, first, group = np.unique(dataset.group, return_index=True, return_inverse=True)
    chosen = (random_keys(dataset.digest, "aside")[first] / 2**64 < share)[group]
    return replace(
        dataset, split=np.where(chosen & (dataset.split == "train"), ASIDE, dataset.split)
    )
