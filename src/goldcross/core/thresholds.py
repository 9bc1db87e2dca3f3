"""Turn scores into hard labels, and into probabilities that agree with them."""

import numpy as np
from scipy.special import expit, softmax

from goldcross.core.metrics import top_class
from goldcross.core.question import Question

_BALANCING_ROUNDS = 50
_LOG_ODDS_SPREAD = (
    3  # For scores with no scale of their own; as of a labeler with an AUC near 0.95.
)


def are_probabilities(scores: np.ndarray) -> bool:
    return not ((scores < 0) | (scores > 1)).any()


def margins(
    scores: np.ndarray,
    question: Question,
    threshold: str | float,
    pool: np.ndarray,
    gold: np.ndarray,
) -> np.ndarray:
    """How far each score is past its cut, (images, answers); hard labels are where it is over 0.

    `pool` indexes the images that `prevalence` is fitted on, and `gold` holds the true answers,
    (gold images, answers), whose shares it matches.
    """
    shares = _shares(question, gold)
    if question.multi_class:
        shifted = _shifted(scores, threshold, pool, shares)
        runner_up = np.partition(shifted, -2, axis=1)[:, -2, None]
        return np.where(top_class(shifted), shifted - runner_up + 1e-300, -1)

    if threshold == "prevalence":
        cuts = np.array([_cut(column, s) for column, s in zip(scores[pool].T, shares, strict=True)])
    elif isinstance(threshold, str):
        cuts = np.full(scores.shape[1], 0.5 if are_probabilities(scores) else 0)
    else:
        cuts = np.full(scores.shape[1], np.nextafter(threshold, -np.inf))
    past = scores - cuts
    return np.stack([1e-300 - past[:, 1], past[:, 1]], axis=1) if question.binary else past


def probabilities(
    scores: np.ndarray,
    question: Question,
    threshold: str | float,
    pool: np.ndarray,
    gold: np.ndarray,
    *,
    rescale: bool = False,
) -> np.ndarray:
    """The scores, if they are probabilities and cut at the top. Others are moved and stretched."""
    if threshold == "top" and are_probabilities(scores) and not rescale:
        return scores
    if question.multi_class:
        logits = scores if rescale else _shifted(scores, threshold, pool, _shares(question, gold))
        spread = (logits[pool] - logits[pool].mean(axis=1, keepdims=True)).std()
        return softmax(_LOG_ODDS_SPREAD * logits / (spread or 1), axis=1)
    past = margins(scores, question, threshold, pool, gold)
    spread = past[pool].std(axis=0)
    return expit(_LOG_ODDS_SPREAD * past / np.where(spread, spread, 1))


def _shares(question: Question, gold: np.ndarray) -> np.ndarray:
    count = len(question.answers)
    equal = np.full(count, 1 / count if question.exclusive else 0.5)
    return gold.mean(axis=0) if len(gold) else equal


def _shifted(
    scores: np.ndarray, threshold: str | float, pool: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    logs = np.log(np.maximum(scores, 1e-300)) if are_probabilities(scores) else scores
    return logs + _balancing_shifts(logs[pool], shares) if threshold == "prevalence" else logs


def _cut(values: np.ndarray, share: float) -> float:
    """The cut above which the nearest possible share of the values lies. Ties stay together."""
    levels, counts = np.unique(values, return_counts=True)
    if share in (0, 1) or len(levels) == 1:
        return levels[0] - 1 if share == 1 else levels[-1] + 1
    above = 1 - counts.cumsum()[:-1] / len(values)
    nearest = np.abs(above - share).argmin()
    return (levels[nearest] + levels[nearest + 1]) / 2


def _balancing_shifts(scores: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """A shift per class under which the top classes have the given shares."""

    def error(shifts: np.ndarray) -> float:
        return np.abs(top_class(scores + shifts).mean(axis=0) - shares).sum()

    best = np.zeros(len(shares))
    shifts = best.copy()
    for _ in range(_BALANCING_ROUNDS):
        for answer, share in enumerate(shares):
            rivals = np.delete(scores + shifts, answer, axis=1).max(axis=1)
            shifts[answer] = -_cut(scores[:, answer] - rivals, share)
        best = min(best, shifts.copy(), key=error)
        if error(best) <= len(shares) / len(scores):
            break
    return best
