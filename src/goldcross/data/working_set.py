"""Bound the unlabelled images that `decide`, `fit`, `audit` and the picks have to embed."""

from dataclasses import replace

import numpy as np

from goldcross.data.dataset import Dataset
from goldcross.data.draw import random_keys
from goldcross.data.notes import Note

_LEAST_UNLABELLED = 3 / 4  # As a share of the size that was asked for.


def working_set(dataset: Dataset, size: int) -> Dataset:
    """The labelled images, and a random sample of the others if they are more than `size`.

    The sample is drawn without regard to the labels, so labelling one of its images changes
    nothing. Once too few of them are left unlabelled, it doubles, and keeps all that it had.
    """
    if (unlabelled := int((~dataset.labelled).sum())) <= size:
        return dataset
    order, drawn = random_keys(dataset.digest, "working set").argsort(), size
    while (~dataset.labelled[order[:drawn]]).sum() < _LEAST_UNLABELLED * size:
        drawn *= 2
    images = np.union1d(order[:drawn], np.flatnonzero(dataset.labelled))
    if not (left_out := len(order) - len(images)):
        return dataset
    part = dataset.subset(images, dataset.labelled[images])
    text = (
        f"This rests on all the labelled images, and on a random {unlabelled - left_out:,} of the "
        f"{unlabelled:,} others. To embed more of them, raise `decision.pool`."
    )
    return replace(part, n_left_out=left_out, notes=[*part.notes, Note(text, "sample")])
