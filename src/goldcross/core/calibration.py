"""Correct a student's probabilities, on gold labels that it has not seen.

Weak labels pull probabilities toward the middle and move the threshold. A scale and a shift of the
logits undo most of that, and fold into the head, so the exported model needs no extra step.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_expit

from goldcross.core.linear import log_probabilities

_SCALE_DOUBT, _SHIFT_DOUBT = 1.0, 1.5  # Prior deviations, of the log scale and of each shift.


@dataclass(frozen=True)
class Calibration:
    scale: float
    shifts: np.ndarray  # (classes,)
    exclusive: bool

    def log_probabilities(self, logits: np.ndarray) -> np.ndarray:
        moved = self.scale * logits.astype(float) + self.shifts
        return log_probabilities(moved, exclusive=self.exclusive)


def calibrate(logits: np.ndarray, targets: np.ndarray, *, exclusive: bool) -> Calibration:
    """With no images, this only turns a logit per class into ones that a softmax takes."""
    width = targets.shape[1]
    usual = 0.5 if exclusive and width == 2 else 1.0  # Each of two logits says it all.

    def candidate(values: np.ndarray) -> Calibration:
        return Calibration(float(usual * np.exp(values[0])), values[1:], exclusive)

    def cost(values: np.ndarray) -> float:
        fitted = candidate(values)
        likelihood = fitted.log_probabilities(logits)[targets].sum()
        if not exclusive:
            likelihood += log_expit(-fitted.scale * logits - fitted.shifts)[~targets].sum()
        doubts = [_SCALE_DOUBT, *[_SHIFT_DOUBT] * width]
        return ((values / doubts) ** 2).sum() / 2 - likelihood

    start, logits = np.zeros(1 + width), logits.astype(float)
    return candidate(minimize(cost, start, method="L-BFGS-B").x if len(logits) else start)
