"""Estimate which labels are wrong, from nothing but the labels and a model's probabilities.

The noise model: with probability a[j], a label is replaced by class j whatever the image shows.
Otherwise it is the true class, whose posterior is eta. So

    P(label = j | image) = (1 - sum(a)) * eta[j] + a[j].

Here eta is the model's probabilities after a fitted temperature and a shift for each class. The
rates a are identified by the labels that disagree with the model even where it is most confident.
If the classes overlap, the model is never confident, and the draws vary widely.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

DRAWS = 60
_MOST_FITTED = 4000
_PRIOR_REPLACED, _PRIOR_TRUE = 0.5, 4  # The pseudo-counts of the Dirichlet prior on the rates.
_LOG_SCALE_PRIOR_SD, _SHIFT_PRIOR_SD = 2.0, 5.0


def draw_wrong_labels(
    labels: np.ndarray, probabilities: np.ndarray, groups: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Approximate posterior draws of which labels are wrong, (DRAWS, n) of bool.

    `labels` and `groups` are (n,), and `probabilities` is (n, classes) and out of sample. Each draw
    fits the noise model with random weights on the groups, which is a Bayesian bootstrap.
    """
    logits, n_classes = np.log(probabilities.clip(1e-12)), probabilities.shape[1]
    group = np.unique(groups, return_inverse=True)[1]
    start = np.r_[np.zeros(1 + n_classes), np.log([0.9, *[0.1 / n_classes] * n_classes])]
    draws = np.empty((DRAWS, len(labels)), bool)
    for draw in draws:
        rows = rng.permutation(len(labels))[:_MOST_FITTED]
        weights = rng.exponential(size=group.max() + 1)[group[rows]]
        prior = rng.gamma([_PRIOR_TRUE, *[_PRIOR_REPLACED / (n_classes - 1)] * n_classes])
        data = labels[rows], logits[rows], weights, prior
        fit = minimize(_objective, start, data, "L-BFGS-B", jac=True, options={"ftol": 1e-6})
        eta, rates = _unpack(fit.x, logits)
        p_true, p_replaced = eta[np.arange(len(labels)), labels], rates[1 + labels]
        # By Bayes' rule: a label is wrong if it was replaced, and the true class is another one.
        likelihood = p_replaced + rates[0] * p_true
        draw[:] = rng.random(len(labels)) * likelihood < p_replaced * (1 - p_true)
    return draws


def _unpack(parameters: np.ndarray, logits: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """eta, (n, classes), and the rates [1 - sum(a), *a]."""
    (log_scale,), shifts, rate_logits = np.split(parameters, [1, 1 + logits.shape[1]])
    eta = softmax(np.exp(min(log_scale, 10)) * logits + shifts, axis=1)
    return eta, softmax(rate_logits) + 1e-12


def _objective(
    parameters: np.ndarray,
    labels: np.ndarray,
    logits: np.ndarray,
    weights: np.ndarray,
    prior: np.ndarray,
) -> tuple[float, np.ndarray]:
    """The negative log posterior, and its gradient."""
    eta, rates = _unpack(parameters, logits)
    n_classes, rows = logits.shape[1], np.arange(len(labels))
    p_kept = rates[0] * eta[rows, labels]
    likelihood = p_kept + rates[1 + labels]
    kept = weights * p_kept / likelihood  # Each weight, times P(not replaced | label, image).
    logit_gradient = kept[:, None] * eta
    logit_gradient[rows, labels] -= kept
    counts = prior + np.r_[kept.sum(), np.bincount(labels, weights - kept, n_classes)]
    variances = np.r_[_LOG_SCALE_PRIOR_SD, [_SHIFT_PRIOR_SD] * n_classes] ** 2
    calibration = parameters[: 1 + n_classes]
    penalty = (calibration**2 / variances).sum() / 2
    value = penalty - weights @ np.log(likelihood) - prior @ np.log(rates)
    scale = np.exp(min(parameters[0], 10))
    gradient = np.r_[scale * (logit_gradient * logits).sum(), logit_gradient.sum(axis=0)]
    return value, np.r_[gradient + calibration / variances, counts.sum() * rates - counts]
