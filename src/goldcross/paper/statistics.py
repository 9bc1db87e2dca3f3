"""Intervals for the statistics that the paper's claims are about, and the verdict on a claim."""

import math
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from goldcross.analysis.estimates import Estimate
from goldcross.core.crossover import crossings
from goldcross.core.gains import INTERVAL, Gains


@dataclass(frozen=True)
class Finding:
    """A statistic and its 90% interval. Each of the three is NaN where it is unknown."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, estimate: Estimate) -> Finding:
        return cls(estimate.mean, *estimate.bounds)

    def verdict(self, least: float, most: float) -> str:
        """Whether the interval lies inside this range, outside it, or across one of its ends."""
        if least < self.low and (self.high < most or most == math.inf):
            return "reproduced"
        return "not reproduced" if self.high <= least or self.low >= most else "inconclusive"

    def exp(self) -> Finding:
        """Undo a logarithm. The result is rounded, so that a grid point can equal a range's end."""
        return Finding(*np.exp([self.value, self.low, self.high]).round(9).tolist())


@dataclass(frozen=True)
class Censored:
    """An estimate whose draws are interval-censored: each is known only to lie between two ends."""

    mean: float
    lows: np.ndarray  # (DRAWS,)
    highs: np.ndarray  # (DRAWS,)

    @classmethod
    def of(cls, estimate: Estimate) -> Censored:
        return cls(estimate.mean, estimate.draws, estimate.draws)

    @classmethod
    def log_crossover(cls, gains: Gains) -> Censored:
        """The crossover's logarithm. A draw beyond the grid is censored at the end of the grid."""
        curve = gains.curve("best")
        first, last = curve.n_gold[[0, -1]]
        (mean,) = crossings(curve.n_gold, curve.mean[None])[1]
        draws = crossings(curve.n_gold, curve.draws)[1]
        if not np.isfinite(curve.draws).all():  # A point with one seed has no interval.
            draws = np.full_like(draws, np.nan)
        with np.errstate(divide="ignore"):
            lows, highs = np.log(np.minimum(draws, last)), np.log(np.maximum(draws, first))
        return cls(math.log(mean) if 0 < mean < math.inf else math.nan, lows, highs)

    def finding(self) -> Finding:
        low, high = _quantile(self.lows, INTERVAL[0]), _quantile(self.highs, INTERVAL[1])
        return Finding(self.mean, low, high)

    def minus_mean_of(self, others: list[Censored]) -> Censored:
        return Censored(
            self.mean - float(np.mean([other.mean for other in others])),
            self.lows - np.mean([other.highs for other in others], axis=0),
            self.highs - np.mean([other.lows for other in others], axis=0),
        )


def smallest(estimates: list[Estimate], expected: Estimate | None = None) -> Finding:
    """The smallest of several estimates.

    One of many estimates will look small by chance, so the high end has a Bonferroni correction.
    If one estimate was `expected` to be the smallest, it gets half of the 5% error rate to itself.
    """
    error_rate = INTERVAL[0] / (2 if expected else 1)
    highs = [_quantile(each.draws, 1 - error_rate / len(estimates)) for each in estimates]
    highs += [_quantile(expected.draws, 1 - error_rate)] if expected else []
    lows = [each.bounds[0] for each in estimates]
    return Finding(min(each.mean for each in estimates), float(np.min(lows)), float(np.min(highs)))


def widest_gap(groups: list[list[Censored]]) -> Finding:
    """The largest difference between two estimates of the same group.

    One of many differences will look large by chance, so the low end has a Bonferroni correction.
    """
    pairs = [pair for group in groups for pair in permutations(group, 2)]
    lows = [_quantile(a.lows - b.highs, INTERVAL[0] / len(pairs)) for a, b in pairs]
    highs = np.max([a.highs - b.lows for a, b in pairs], axis=0)
    value = np.max([a.mean - b.mean for a, b in pairs])
    return Finding(float(value), float(np.max([0, *lows])), _quantile(highs, INTERVAL[1]))


def _quantile(draws: np.ndarray, level: float) -> float:
    return math.nan if np.isnan(draws).any() else float(np.quantile(draws, level, method="nearest"))
