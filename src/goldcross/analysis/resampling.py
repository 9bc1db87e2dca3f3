"""What resampling the test groups would do to each cell's AUC."""

import numpy as np

from goldcross.analysis.gains import DRAWS
from goldcross.data.dataset import scorable
from goldcross.metrics import placements

_DRAWS_PER_PRODUCT = 250


def influence(targets: np.ndarray, logits: np.ndarray) -> np.ndarray:
    """By how much one more copy of each image would move the macro AUC, to first order."""
    classes = np.flatnonzero(scorable(targets))
    total = np.zeros(len(targets))
    for truth, scores in zip(targets.T[classes], logits.T[classes], strict=True):
        placed = placements(truth, scores)
        total += (placed - placed[truth].mean()) / np.where(truth, truth.sum(), (~truth).sum())
    return total / len(classes)


def resampling_noise(influences: list[np.ndarray], groups: np.ndarray) -> np.ndarray:
    """(DRAWS, cells). All cells share each resample, and their scores are ranked only once."""
    names, group = np.unique(groups, return_inverse=True)
    by_group = np.stack([np.bincount(group, cell) for cell in influences], axis=1)
    rng, count = np.random.default_rng(1), len(names)
    parts = []
    for _ in range(DRAWS // _DRAWS_PER_PRODUCT):
        resamples = rng.integers(count, size=(_DRAWS_PER_PRODUCT, count))
        parts.append(np.stack([np.bincount(r, minlength=count) for r in resamples]) @ by_group)
    return np.concatenate(parts)
