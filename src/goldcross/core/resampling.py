"""What resampling the test groups would do to each cell's AUC."""

from collections.abc import Iterable

import numpy as np

from goldcross.core.gains import DRAWS
from goldcross.core.metrics import placements, scorable

_DRAWS_PER_PRODUCT = 250


def class_influence(truth: np.ndarray, scores: np.ndarray) -> tuple[float, np.ndarray]:
    """One class's AUC, and how far one more copy of each image would move it, to first order."""
    placed = placements(truth, scores)
    auc = float(placed[truth].mean())
    return auc, (placed - auc) / np.where(truth, truth.sum(), (~truth).sum())


def influence(targets: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """The same for the macro AUC."""
    classes = np.flatnonzero(scorable(targets))
    total = np.zeros(len(targets))
    for column in classes:
        total += class_influence(targets[:, column], logits[:, column])[1] / len(classes)
    return total


def share_influence(hits: np.ndarray, counted: np.ndarray) -> tuple[float, np.ndarray]:
    """The same for the share of hits among the counted entries. Both are (images, entries)."""
    hits_by_image, counts = (hits & counted).sum(axis=1), counted.sum(axis=1)
    if not counts.any():
        return np.nan, np.zeros(len(hits))
    share = hits_by_image.sum() / counts.sum()
    return float(share), (hits_by_image - share * counts) / counts.sum()


def resampling_noise(influences: Iterable[np.ndarray], groups: np.ndarray) -> np.ndarray:
    """(DRAWS, cells). All cells share each resample, and their scores are ranked only once."""
    names, group = np.unique(groups, return_inverse=True)
    by_group = np.stack([np.bincount(group, cell) for cell in influences], axis=1)
    rng, count = np.random.default_rng(1), len(names)
    parts = []
    for _ in range(DRAWS // _DRAWS_PER_PRODUCT):
        resamples = rng.integers(count, size=(_DRAWS_PER_PRODUCT, count))
        parts.append(np.stack([np.bincount(r, minlength=count) for r in resamples]) @ by_group)
    return np.concatenate(parts)
