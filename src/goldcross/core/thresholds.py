"""Turn a labeler's scores into hard labels, and into probabilities that agree with those labels."""

import numpy as np
from scipy.special import expit, softmax

from goldcross.core.metrics import top_class
from goldcross.core.question import Question

_BALANCING_ROUNDS = 50
# Scores of unknown scale are stretched until their log-odds have this standard deviation, which is
# that of a calibrated labeler with an AUC near 0.95.
_LOG_ODDS_SD = 3
_TINY = 1e-300  # Makes a tie count as a positive margin, and keeps a logarithm finite.


def are_probabilities(scores: np.ndarray) -> bool:
    """Whether all scores, of any shape, lie between 0 and 1. NaN is ignored."""
    return not ((scores < 0) | (scores > 1)).any()


def margins(
    scores: np.ndarray,
    question: Question,
    threshold: str | float,
    pool: np.ndarray,
    truth: np.ndarray,
) -> np.ndarray:
    """How far each score is above its cut, (images, answers). A positive margin is a hard label.

    `scores` is (images, answers). The threshold is `top` for the most likely answer, a number to
    cut at, or `prevalence`. That last one cuts so that the images at the indices `pool` get each
    answer as often as `truth` has it. `truth` holds true answers, (gold images, answers).
    """
    shares = _shares(question, truth)
    if question.multi_class:
        logits = _shifted_logits(scores, threshold, pool, shares)
        runner_up = np.partition(logits, -2, axis=1)[:, -2, None]
        return np.where(top_class(logits), logits - runner_up + _TINY, -1)

    if threshold == "prevalence":
        cuts = np.array([_cut(column, s) for column, s in zip(scores[pool].T, shares, strict=True)])
    elif isinstance(threshold, str):
        cuts = np.full(scores.shape[1], 0.5 if are_probabilities(scores) else 0)
    else:  # A score that equals the user's threshold counts as positive.
        cuts = np.full(scores.shape[1], np.nextafter(threshold, -np.inf))
    margin = scores - cuts
    return np.stack([_TINY - margin[:, 1], margin[:, 1]], axis=1) if question.binary else margin


def probabilities(
    scores: np.ndarray,
    question: Question,
    threshold: str | float,
    pool: np.ndarray,
    truth: np.ndarray,
    *,
    rescale: bool = False,
) -> np.ndarray:
    """Probabilities, (images, answers), whose most likely answers are the labels of `margins`.

    Probabilities with the threshold `top` are returned as they are. Other scores are centred on
    their cut and stretched. `rescale` says that the scores are not probabilities even if they lie
    between 0 and 1. For a multi-class question, it also ignores the threshold.
    """
    if threshold == "top" and are_probabilities(scores) and not rescale:
        return scores
    if question.multi_class:
        shares = _shares(question, truth)
        logits = scores if rescale else _shifted_logits(scores, threshold, pool, shares)
        spread = (logits[pool] - logits[pool].mean(axis=1, keepdims=True)).std()
        return softmax(_LOG_ODDS_SD * logits / (spread or 1), axis=1)
    margin = margins(scores, question, threshold, pool, truth)
    spread = margin[pool].std(axis=0)
    return expit(_LOG_ODDS_SD * margin / np.where(spread, spread, 1))


def _shares(question: Question, truth: np.ndarray) -> np.ndarray:
    """Each answer's share of the gold labels, or equal shares if there are none."""
    count = len(question.answers)
    equal = np.full(count, 1 / count if question.exclusive else 0.5)
    return truth.mean(axis=0) if len(truth) else equal


def _shifted_logits(
    scores: np.ndarray, threshold: str | float, pool: np.ndarray, shares: np.ndarray
) -> np.ndarray:
    logits = np.log(np.maximum(scores, _TINY)) if are_probabilities(scores) else scores
    return logits + _balancing_shifts(logits[pool], shares) if threshold == "prevalence" else logits


def _cut(values: np.ndarray, share: float) -> np.floating:
    """The cut that leaves as nearly as possible this share of the values above it."""
    levels, counts = np.unique(values, return_counts=True)
    if share in (0, 1) or len(levels) == 1:
        return levels[0] - 1 if share == 1 else levels[-1] + 1
    above = 1 - counts.cumsum()[:-1] / len(values)
    nearest = np.abs(above - share).argmin()
    return (levels[nearest] + levels[nearest + 1]) / 2


def _balancing_shifts(logits: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """A shift for each class that gives the top classes these shares, by coordinate descent."""

    def error(shifts: np.ndarray) -> float:
        return float(np.abs(top_class(logits + shifts).mean(axis=0) - shares).sum())

    best = np.zeros(len(shares))
    shifts = best.copy()
    for _ in range(_BALANCING_ROUNDS):
        for answer, share in enumerate(shares):
            best_other = np.delete(logits + shifts, answer, axis=1).max(axis=1)
            shifts[answer] = -_cut(logits[:, answer] - best_other, share)
        best = min(best, shifts.copy(), key=error)
        if error(best) <= len(shares) / len(logits):
            break
    return best
