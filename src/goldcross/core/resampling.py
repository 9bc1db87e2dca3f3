"""A fast bootstrap of the test set, by influence functions.

An image's influence is how far one more copy of it would move a statistic, to first order. The
change under a resample is then a weighted sum of influences, so no scores are ranked again.
"""

from collections.abc import Iterable

import numpy as np

from goldcross.core.gains import DRAWS
from goldcross.core.metrics import placements, scorable

_DRAWS_PER_PRODUCT = 250


def class_influence(truth: np.ndarray, scores: np.ndarray) -> tuple[float, np.ndarray]:
    """One class's AUC, and each image's influence on it. All arrays have shape (images,)."""
    placed = placements(truth, scores)
    auc = float(placed[truth].mean())
    return auc, (placed - auc) / np.where(truth, truth.sum(), (~truth).sum())


def influence(targets: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """Each image's influence on the macro AUC, (images,), from arrays (images, classes)."""
    classes = np.flatnonzero(scorable(targets))
    total = np.zeros(len(targets))
    for column in classes:
        total += class_influence(targets[:, column], logits[:, column])[1] / len(classes)
    return total


def share_influence(hits: np.ndarray, counted: np.ndarray) -> tuple[float, np.ndarray]:
    """The share of hits among the counted entries, and each image's influence on it, (images,).

    Both arguments are (images, entries) of bool.
    """
    hits_by_image, counts = (hits & counted).sum(axis=1), counted.sum(axis=1)
    if not counts.any():
        return np.nan, np.zeros(len(hits))
    share = hits_by_image.sum() / counts.sum()
    return float(share), (hits_by_image - share * counts) / counts.sum()


def resampling_noise(influences: Iterable[np.ndarray], groups: np.ndarray) -> np.ndarray:
    """How far each statistic moves when whole groups are resampled, (DRAWS, statistics).

    Each of `influences`, and `groups`, has shape (images,). All statistics share each resample, so
    the differences between them are paired.
    """
    names, group = np.unique(groups, return_inverse=True)
    by_group = np.stack([np.bincount(group, cell) for cell in influences], axis=1)
    rng, count = np.random.default_rng(1), len(names)
    parts = []
    for _ in range(DRAWS // _DRAWS_PER_PRODUCT):
        resamples = rng.integers(count, size=(_DRAWS_PER_PRODUCT, count))
        parts.append(np.stack([np.bincount(r, minlength=count) for r in resamples]) @ by_group)
    return np.concatenate(parts)
