"""Choose a threshold that reaches a requested sensitivity on new images.

The threshold that just reaches it on the held-out images would miss it on new ones half of the
time. So the threshold is a lower order statistic of the positives' scores, as in Neyman-Pearson
classification (Tong, Feng and Li, 2018). That needs no assumption about their distribution.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import betaincc, betaincinv

from goldcross.core.design_effect import design_effect
from goldcross.core.head.scores import Interval

CONFIDENCE = 0.9  # The probability that the true sensitivity reaches the request.


@dataclass(frozen=True)
class OperatingPoint:
    threshold: float | None  # A score of at least this is positive. None: too few positives.
    specificity: Interval | None  # None without a threshold, or without a negative image.
    positives: int
    needed: int  # The fewest positives that give a threshold, if they are grouped as these are.


def operating_point(
    truth: np.ndarray, scores: np.ndarray, groups: np.ndarray, sensitivity: float
) -> OperatingPoint:
    """The highest threshold whose true sensitivity reaches the request with probability 0.9.

    `truth` is (images,) of bool. `scores` are held-out predictions, and `groups` name each image's
    patient or the like. Both are (images,) too.
    """
    if not 0 < sensitivity < 1:
        raise ValueError(f"`sensitivity` must be between 0 and 1, but is {sensitivity}.")
    truth, scores, groups = np.asarray(truth, bool), np.asarray(scores), np.asarray(groups)
    ordered, count = np.sort(scores[truth]), int(truth.sum())
    # Whether a positive is missed depends on its rank, so the ranks measure the groups' effect.
    effect = _group_effect(ordered.searchsorted(scores[truth]), groups[truth])
    needed = math.ceil(effect * math.log(1 - CONFIDENCE) / math.log(sensitivity))
    missed = np.arange(count)
    is_safe = betaincc((count - missed) / effect, missed / effect + 1, sensitivity) >= CONFIDENCE
    if not is_safe.any():
        return OperatingPoint(None, None, count, needed)
    threshold = float(ordered[missed[is_safe].max()])
    specificity = measured_rate(scores[~truth] < threshold, groups[~truth])
    return OperatingPoint(threshold, specificity, count, needed)


def measured_rate(events: np.ndarray, groups: np.ndarray) -> Interval | None:
    """The share of true `events` with Jeffreys' 90% interval, or None if there are no images.

    `events` and `groups` are (images,). Images of one group count for less than one each.
    """
    if not len(events):
        return None
    rate, count = float(events.mean()), len(events) / _group_effect(events, groups)
    low, high = betaincinv(rate * count + 0.5, (1 - rate) * count + 0.5, [0.05, 0.95])
    return Interval(rate, min(float(low), rate), max(float(high), rate))


def _group_effect(values: np.ndarray, groups: np.ndarray) -> float:
    """The design effect, from 1 up to what it would be if each group's values were all the same."""
    sizes = np.unique(groups, return_counts=True)[1]
    largest = float((sizes**2).sum() / len(groups)) if len(groups) else 1.0
    if len(sizes) < 2 or np.ptp(values.astype(float)) == 0:  # Nothing shows that it is any less.
        return largest
    return min(largest, design_effect(values, groups) * len(sizes) / (len(sizes) - 1))
