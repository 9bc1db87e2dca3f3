"""Hard weak labels: a labeler's scores, cut at a threshold and filtered by confidence."""

import numpy as np

from goldcross.core.question import Question
from goldcross.core.thresholds import margins

# The filter `confident` keeps a positive label at or above the first probability, and a negative
# label at or below the second.
CONFIDENT_POSITIVE, CONFIDENT_NEGATIVE = 0.70, 0.03


def hard_labels(
    scores: np.ndarray,
    question: Question,
    threshold: str | float,
    pool: np.ndarray,
    truth: np.ndarray,
    confidence_filter: str | float = "none",
) -> tuple[np.ndarray, np.ndarray]:
    """The hard answers, and which of them the filter keeps. Both are (images, answers) of bool.

    The first five arguments are those of `thresholds.margins`. The filter is `none`, `confident`,
    which needs scores that are probabilities, or the share of each class's labels to keep.
    """
    margin = margins(scores, question, threshold, pool, truth)
    hard = margin > 0
    if confidence_filter == "none":
        return hard, np.ones_like(hard)
    if isinstance(confidence_filter, str):
        keep = _confident(scores, hard, question)
    else:
        keep = _most_confident_share(margin, pool, confidence_filter)
    if question.exclusive:
        keep = np.broadcast_to((keep & hard).any(axis=1, keepdims=True), hard.shape)
    return hard, keep


def _confident(scores: np.ndarray, hard: np.ndarray, question: Question) -> np.ndarray:
    if question.multi_class:
        return scores >= CONFIDENT_POSITIVE
    if question.binary:  # The positive answer decides for both columns.
        scores, hard = scores[:, [1, 1]], hard[:, [1, 1]]
    return np.where(hard, scores >= CONFIDENT_POSITIVE, scores <= CONFIDENT_NEGATIVE)


def _most_confident_share(margin: np.ndarray, pool: np.ndarray, share: float) -> np.ndarray:
    keep = np.zeros(margin.shape, bool)
    for answer, column in enumerate(margin.T):
        for side in (column > 0, column <= 0):
            if side[pool].any():
                least = np.quantile(np.abs(column[pool][side[pool]]), 1 - share)
                keep[:, answer] |= side & (np.abs(column) >= least)
    return keep
