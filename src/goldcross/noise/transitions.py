"""Estimate a transition matrix: from gold labels, with intervals, or from the confident joint."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betaincinv

from goldcross.core.design_effect import design_effect
from goldcross.noise.confident import confident_joint, count_pairs
from goldcross.noise.inputs import as_labels


@dataclass(frozen=True)
class Transition:
    """An estimated transition matrix, with an interval for each entry. Rows are true classes.

    All arrays are (classes, classes), or for a multi-label task (classes, 2, 2). A class with no
    example has NaN rates, and intervals from 0 to 1.
    """

    matrix: np.ndarray
    low: np.ndarray
    high: np.ndarray
    counts: np.ndarray


def estimate_transition(
    truth: ArrayLike,
    given: ArrayLike,
    *,
    n_classes: int | None = None,
    groups: ArrayLike | None = None,
    level: float = 0.9,
) -> Transition:
    """The transition matrix of examples that have both a gold label and a noisy one.

    `truth` and `given` are class numbers, (n,), or 0/1 flags, (n, classes). If errors cluster in
    `groups`, (n,), such as patients, the intervals widen by the design effect.
    """
    true, noisy = as_labels(truth, n_classes, "truth"), as_labels(given, n_classes, "given")
    if true.shape != noisy.shape:
        raise ValueError(f"`truth` has shape {true.shape}, but `given` has {noisy.shape}.")
    if true.ndim == 1:
        size = n_classes or 1 + max(true.max(initial=1), noisy.max(initial=1))
        counts = count_pairs(true, noisy, size)
    else:
        counts = np.stack([count_pairs(*pair, 2) for pair in zip(true.T, noisy.T, strict=True)])
    totals = counts.sum(axis=-1, keepdims=True)
    effect = 1 if groups is None else design_effect(true != noisy, np.asarray(groups))
    low, high = share_interval(counts / effect, totals / effect, level)
    return Transition(counts / np.where(totals, totals, np.nan), low, high, counts)


def transition_from_joint(labels: ArrayLike, probabilities: ArrayLike) -> np.ndarray:
    """A transition matrix that needs no gold label. Shapes are as for `confident_joint`.

    Where classes overlap, it mistakes their overlap for noise.
    """
    joint, given = confident_joint(labels, probabilities), as_labels(labels)
    sizes = np.equal.outer(given, np.arange(joint.shape[-1])).sum(axis=0)
    # Scale each label's confident counts up to the number of examples with that label.
    scaled = joint * (sizes / np.maximum(joint.sum(axis=-1), 1))[..., None]
    totals = scaled.sum(axis=-2, keepdims=True)
    return (scaled / np.where(totals, totals, np.nan)).swapaxes(-1, -2)


def share_interval(
    hits: np.ndarray | float, trials: np.ndarray | float, level: float = 0.9
) -> tuple[np.ndarray, np.ndarray]:
    """The low and high ends of Jeffreys' interval for a proportion, in the shape of `hits`."""
    if not 0 < level < 1:
        raise ValueError(f"`level` must lie between 0 and 1, but is {level}.")
    tails = (1 - level) / 2, (1 + level) / 2
    low, high = (betaincinv(hits + 0.5, trials - hits + 0.5, tail) for tail in tails)
    return np.where(hits == 0, 0, low), np.where(hits == trials, 1, high)
