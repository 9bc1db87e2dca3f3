"""Calibrate a student's probabilities on gold labels that it was not trained on.

Weak labels pull probabilities toward the middle and move the threshold. One scale of the logits
and a shift for each class undo most of that. Both can be folded into the head's weights, so the
exported model needs no extra step.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from goldcross.core.linear import log_probabilities

_LOG_SCALE_PRIOR_SD, _SHIFT_PRIOR_SD = 1.0, 1.5


@dataclass(frozen=True)
class Calibration:
    scale: float
    shifts: np.ndarray  # (classes,)
    exclusive: bool

    def log_probabilities(self, logits: np.ndarray) -> np.ndarray:
        """The calibrated log probabilities, in the shape of `logits`: (images, classes)."""
        calibrated = self.scale * logits.astype(float) + self.shifts
        return log_probabilities(calibrated, exclusive=self.exclusive)


def calibrate(logits: np.ndarray, targets: np.ndarray, *, exclusive: bool) -> Calibration:
    """The maximum a posteriori calibration, from logits and labels of shape (images, classes).

    With no images it is the prior's, which only adapts a student's sigmoid logits to a softmax.
    """
    n_classes = targets.shape[1]
    # Each of a binary student's two logits is the whole log-odds, which a softmax would double.
    prior_scale = 0.5 if exclusive and n_classes == 2 else 1.0
    prior_sds = [_LOG_SCALE_PRIOR_SD, *[_SHIFT_PRIOR_SD] * n_classes]

    def unpack(parameters: np.ndarray) -> Calibration:
        return Calibration(float(prior_scale * np.exp(parameters[0])), parameters[1:], exclusive)

    def negative_log_posterior(parameters: np.ndarray) -> float:
        fitted = unpack(parameters)
        likelihood = fitted.log_probabilities(logits)[targets].sum()
        if not exclusive:
            likelihood += log_expit(-fitted.scale * logits - fitted.shifts)[~targets].sum()
        return float(((parameters / prior_sds) ** 2).sum() / 2 - likelihood)

    start, logits = np.zeros(1 + n_classes), logits.astype(float)
    if not len(logits):
        return unpack(start)
    return unpack(minimize(negative_log_posterior, start, method="L-BFGS-B").x)
