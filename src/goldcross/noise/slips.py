"""How many labels are wrong, where nothing tells but the labels and a model's probabilities.

The model is the noisy posterior: a label slips to class j at a rate a[j], whatever the image, and
else is true. Slips show as a floor under the disagreement, even where the model is surest. Where
classes overlap it is never sure, the floor cannot be seen, and the draws spread out.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

DRAWS = 60
_MOST_FITTED = 4000
_PRIOR_SLIPS, _PRIOR_TRUE = 0.5, 4  # In labels.
_SCALE_DOUBT, _SHIFT_DOUBT = 2.0, 5.0


def draw_wrong_labels(
    labels: np.ndarray, probabilities: np.ndarray, groups: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """(draws, n): which labels are wrong, by a Bayesian bootstrap of the groups."""
    logits, size = np.log(probabilities.clip(1e-12)), probabilities.shape[1]
    group = np.unique(groups, return_inverse=True)[1]
    draws = np.empty((DRAWS, len(labels)), bool)
    for draw in draws:
        rows = rng.permutation(len(labels))[:_MOST_FITTED]
        weights = rng.exponential(size=group.max() + 1)[group[rows]]
        prior = rng.gamma([_PRIOR_TRUE, *[_PRIOR_SLIPS / (size - 1)] * size])
        start = np.r_[np.zeros(1 + size), np.log([0.9, *[0.1 / size] * size])]
        known = labels[rows], logits[rows], weights, prior
        fitted = minimize(_cost, start, known, "L-BFGS-B", jac=True, options={"ftol": 1e-6}).x
        eta, shares = _unpack(fitted, logits)
        own, slip = eta[np.arange(len(labels)), labels], shares[1 + labels]
        draw[:] = rng.random(len(labels)) * (slip + shares[0] * own) < slip * (1 - own)
    return draws


def _unpack(values: np.ndarray, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The true posterior; and the share of labels that never slip, then each class's rate."""
    (scale,), shifts, shares = np.split(values, [1, 1 + logits.shape[1]])
    return softmax(np.exp(min(scale, 10)) * logits + shifts, axis=1), softmax(shares) + 1e-12


def _cost(
    values: np.ndarray,
    labels: np.ndarray,
    logits: np.ndarray,
    weights: np.ndarray,
    prior: np.ndarray,
) -> tuple[float, np.ndarray]:
    """The negative log posterior, and its gradient."""
    (eta, shares), size, rows = _unpack(values, logits), logits.shape[1], np.arange(len(labels))
    honest = shares[0] * eta[rows, labels]
    likelihood = honest + shares[1 + labels]
    unslipped = weights * honest / likelihood
    pulls = unslipped[:, None] * eta
    pulls[rows, labels] -= unslipped
    counts = prior + np.r_[unslipped.sum(), np.bincount(labels, weights - unslipped, size)]
    doubts, free = np.r_[_SCALE_DOUBT, [_SHIFT_DOUBT] * size] ** 2, values[: 1 + size]
    cost = (free**2 / doubts).sum() / 2 - weights @ np.log(likelihood) - prior @ np.log(shares)
    slopes = np.r_[np.exp(min(values[0], 10)) * (pulls * logits).sum(), pulls.sum(axis=0)]
    return cost, np.r_[slopes + free / doubts, counts.sum() * shares - counts]
