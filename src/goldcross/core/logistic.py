"""A linear head with the logistic loss, which stands in for a student under the recipe `frozen`."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from goldcross.core.training_sets import TrainingSet

# About the loss's curvature per image. It only scales the problem, and does not move its solution.
_USUAL_CURVATURE = 0.1
# After that scaling, `gtol` is the error of a coefficient, as a share of its standard error.
_SOLVER_OPTIONS = {"gtol": 5e-3, "ftol": 1e-12, "maxcor": 6}


def fit_logistic(
    features: np.ndarray, sets: list[TrainingSet], penalties: Sequence[float]
) -> np.ndarray:
    """A head for each penalty, (penalties, features, classes). `features` is (images, features).

    A head minimises the binary cross-entropy of each class, summed over the images, plus the
    penalty times half the squared distance from its start. The first training set starts from zero,
    and a second one from the first one's head.
    """
    heads = np.zeros((len(penalties), features.shape[1], sets[0].targets.shape[1]))
    for stage in (own for own in sets if len(own.images)):
        rows, weights = features[stage.images], stage.loss_weights()
        # L-BFGS needs far fewer steps along the principal axes, each scaled by its curvature.
        variances, axes = np.linalg.eigh((rows.T * weights.mean(axis=1)) @ rows)
        rotated = rows @ axes
        for head, penalty in zip(heads, penalties, strict=True):
            scales = (_USUAL_CURVATURE * variances.clip(0) + penalty)[:, None] ** -0.5
            head += axes @ _best_change(rotated, rows @ head, stage, weights, scales, penalty)
    return heads


def _best_change(
    rows: np.ndarray,
    start: np.ndarray,
    stage: TrainingSet,
    weights: np.ndarray,
    scales: np.ndarray,
    penalty: float,
) -> np.ndarray:
    """The change of the head, (features, classes), from one whose logits are `start`."""

    def objective(flat: np.ndarray) -> tuple[float, np.ndarray]:
        change = scales * flat.reshape(len(scales), -1)
        loss, slopes = logistic_loss(start + rows @ change, stage, weights)
        gradient = scales * (rows.T @ slopes + penalty * change)
        return loss + penalty * (change**2).sum() / 2, gradient.ravel()

    zeros = np.zeros(len(scales) * start.shape[1])
    found = minimize(objective, zeros, jac=True, method="L-BFGS-B", options=_SOLVER_OPTIONS)
    return scales * found.x.reshape(len(scales), -1)


def logistic_loss(
    logits: np.ndarray, stage: TrainingSet, weights: np.ndarray
) -> tuple[float, np.ndarray]:
    """The sum of the loss that `training.losses` gives a student, and its gradient in the logits.

    `logits`, `weights` and the gradient have shape (images, classes).
    """
    targets, probabilities = stage.targets, expit(logits)
    plain = weights * stage.gold[:, None] if stage.mixing.size else weights
    softplus = np.maximum(logits, 0) + np.log1p(np.exp(-np.abs(logits)))
    loss, slopes = (plain * (softplus - targets * logits)).sum(), plain * (probabilities - targets)
    if stage.mixing.size:
        corrected, sides = np.tile(weights - plain, 2), np.hstack([targets, 1 - targets])
        expected = (np.hstack([probabilities, 1 - probabilities]) @ stage.mixing).clip(1e-12)
        loss += (corrected * (expected - sides * np.log(expected) - 0.5)).sum()
        present, absent = np.hsplit((corrected * (1 - sides / expected)) @ stage.mixing.T, 2)
        slopes += (present - absent) * probabilities * (1 - probabilities)
    return float(loss), slopes
