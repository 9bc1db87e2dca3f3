"""Calibrate a model's probabilities on gold labels that it was not trained on.

Weak labels pull probabilities toward the middle and move the threshold. One scale of the logits
and a shift for each class undo most of that. Both can be folded into the head's weights, so the
exported model needs no extra step.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from goldcross.core.linear import log_probabilities


@dataclass(frozen=True)
class Calibration:
    scale: float
    shifts: np.ndarray  # (classes,)
    exclusive: bool

    def log_probabilities(self, logits: np.ndarray) -> np.ndarray:
        """The calibrated log probabilities, in the shape of `logits`: (images, classes)."""
        calibrated = self.scale * logits.astype(float) + self.shifts
        return log_probabilities(calibrated, exclusive=self.exclusive)


@dataclass(frozen=True)
class CalibrationPrior:
    """A log-normal prior on the scale, and a normal prior on each shift."""

    scale: float
    log_scale_sd: float
    shift_sd: float
    shifts: np.ndarray | float = 0


def calibrate(
    logits: np.ndarray,
    targets: np.ndarray,
    *,
    exclusive: bool,
    prior: CalibrationPrior | None = None,
) -> Calibration:
    """The maximum a posteriori calibration, from logits and labels of shape (images, classes).

    With no images it is the prior's. The default prior adapts a student's sigmoid logits.
    """
    n_classes, logits = targets.shape[1], logits.astype(float)
    # Each of a binary student's two logits is the whole log-odds, which a softmax would double.
    prior = prior or CalibrationPrior(0.5 if exclusive and n_classes == 2 else 1.0, 1.0, 1.5)
    variances = np.array([prior.log_scale_sd, *[prior.shift_sd] * n_classes]) ** 2

    def unpack(parameters: np.ndarray) -> Calibration:
        scale = float(prior.scale * np.exp(parameters[0]))
        return Calibration(scale, prior.shifts + parameters[1:], exclusive)

    def negative_log_posterior(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        fitted = unpack(parameters)
        stated = fitted.log_probabilities(logits)
        likelihood = stated[targets].sum()
        if not exclusive:
            likelihood += log_expit(-fitted.scale * logits - fitted.shifts)[~targets].sum()
        errors = np.exp(stated) - targets
        gradient = np.r_[fitted.scale * (errors * logits).sum(), errors.sum(axis=0)]
        penalty = (parameters**2 / variances).sum() / 2
        return float(penalty - likelihood), gradient + parameters / variances

    start = np.zeros(1 + n_classes)
    if not len(logits):
        return unpack(start)
    bounds = [(-10, 10)] * len(start)
    return unpack(minimize(negative_log_posterior, start, jac=True, bounds=bounds).x)
