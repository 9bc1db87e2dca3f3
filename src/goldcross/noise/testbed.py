"""A binary task whose true posterior is known, on which the noise formulas can be checked.

The feature x is standard normal, and the posterior is eta = sigmoid(slope * x). A steeper slope
means that the classes overlap less.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import expit
from sklearn.isotonic import IsotonicRegression

from goldcross.noise.confident import find_label_errors
from goldcross.noise.crossval import out_of_sample_probabilities


@dataclass(frozen=True)
class Sample:
    score: np.ndarray  # (n,) the true log-odds
    truth: np.ndarray  # (n,) bool: the clean labels
    given: np.ndarray  # (n,) bool: the noisy labels

    @classmethod
    def draw(cls, count: int, slope: float, flips: Sequence[float], seed: int) -> "Sample":
        """`flips` holds the rate at which a true 0 becomes a 1, and then that of the reverse."""
        rng = np.random.default_rng(seed)
        score = slope * rng.standard_normal(count)
        truth = rng.random(count) < expit(score)
        return cls(score, truth, truth ^ (rng.random(count) < np.where(truth, flips[1], flips[0])))

    def risk(self, cut: float) -> float:
        """The expected error rate on clean labels, of predicting 1 for scores above `cut`."""
        return float(expit(np.where(self.score > cut, -self.score, self.score)).mean())

    def fitted_posterior(self, scores: np.ndarray) -> np.ndarray:
        """An isotonic regression of the noisy labels on the score, evaluated at `scores`, (m,)."""
        return self._isotonic.predict(scores)

    def fitted_boundary(self) -> float:
        """The score at which that regression crosses 0.5."""
        return float(self.score[self.fitted_posterior(self.score) <= 0.5].max(initial=-np.inf))

    def flagged(self) -> np.ndarray:
        """Which noisy labels confident learning flags as wrong, (n,) of bool."""
        probabilities = out_of_sample_probabilities(self.score[:, None], self.given)
        return find_label_errors(self.given, probabilities)

    @cached_property
    def _isotonic(self) -> IsotonicRegression:
        return IsotonicRegression(out_of_bounds="clip").fit(self.score, self.given)
