"""For forward loss correction (Patrini et al., 2017): how true classes turn into weak labels."""

import numpy as np

from goldcross.core.question import Question
from goldcross.noise.confident import count_pairs

_PSEUDO_COUNT = 4  # Images a true class, which err at the labeler's overall rate.


def mixing_matrix(
    question: Question,
    projection: str,
    targets: np.ndarray,
    hard: np.ndarray,
    keep: np.ndarray,
    *,
    exclusive: bool,
) -> np.ndarray:
    """Takes [p, 1 - p], of the classes, to the same of their weak labels.

    The arrays are of the gold images: their classes, and the labeler's answers and filter.
    """
    classes = targets.shape[1]
    if exclusive:
        kept, true_answer = keep[:, 0], question.truth(np.eye(classes, dtype=bool))
        true, given = (flags[kept].argmax(axis=1) for flags in (question.truth(targets), hard))
        answered = true_answer @ _smoothed(count_pairs(true, given, hard.shape[1]))
        said = question.project(answered, projection)
        return np.block([[said, 1 - said], [np.zeros((classes, 2 * classes))]])
    columns = (targets.T, *(question.project(flags, projection).T for flags in (hard, keep)))
    counts = [count_pairs(t[k].astype(int), h[k], 2) for t, h, k in zip(*columns, strict=True)]
    rates = np.array(list(map(_smoothed, counts)))
    return np.block([[np.diag(rates[:, true, said]) for said in (1, 0)] for true in (1, 0)])


def _smoothed(counts: np.ndarray) -> np.ndarray:
    right = (np.trace(counts) + 3) / (counts.sum() + 4)
    usual = np.where(np.eye(len(counts)), right, (1 - right) / (len(counts) - 1))
    padded = counts + _PSEUDO_COUNT * usual
    return padded / padded.sum(axis=1, keepdims=True)
