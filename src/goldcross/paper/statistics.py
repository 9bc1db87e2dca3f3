"""Intervals for the statistics that the paper's claims are about, and the verdict on one."""

import math
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from goldcross.analysis.estimates import Estimate
from goldcross.core.crossover import crossings
from goldcross.core.gains import INTERVAL, Gains


@dataclass(frozen=True)
class Finding:
    """A statistic and its 90% interval. Any of the three may be NaN, where it is unknown."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, estimate: Estimate) -> "Finding":
        return cls(estimate.mean, *estimate.bounds)

    def verdict(self, least: float, most: float) -> str:
        if least < self.low and (self.high < most or most == math.inf):
            return "reproduced"
        return "not reproduced" if self.high <= least or self.low >= most else "inconclusive"


@dataclass(frozen=True)
class Bracketed:
    """An estimate whose draws are known only to lie between two ends."""

    mean: float
    lows: np.ndarray
    highs: np.ndarray

    @classmethod
    def of(cls, estimate: Estimate) -> "Bracketed":
        return cls(estimate.mean, estimate.draws, estimate.draws)

    @classmethod
    def log_crossover(cls, gains: Gains) -> "Bracketed":
        """Of a crossover beyond the grid, we know just that."""
        curve = gains.curve("best")
        first, last = curve.n_gold[[0, -1]]
        (mean,), draws = (crossings(curve.n_gold, g)[1] for g in (curve.mean[None], curve.draws))
        draws = draws if np.isfinite(curve.draws).all() else draws + np.nan
        with np.errstate(divide="ignore"):
            lows, highs = np.log(np.minimum(draws, last)), np.log(np.maximum(draws, first))
        return cls(math.log(mean) if 0 < mean < math.inf else math.nan, lows, highs)

    def finding(self) -> Finding:
        return Finding(self.mean, _end(self.lows, INTERVAL[0]), _end(self.highs, INTERVAL[1]))

    def over_mean_of(self, others: list["Bracketed"]) -> "Bracketed":
        return Bracketed(
            self.mean - float(np.mean([other.mean for other in others])),
            self.lows - np.mean([other.highs for other in others], axis=0),
            self.highs - np.mean([other.lows for other in others], axis=0),
        )


def unlogged(finding: Finding) -> Finding:
    """Rounded, since an end at a grid point may be the very end of a range."""
    return Finding(*np.exp([finding.value, finding.low, finding.high]).round(9).tolist())


def smallest(estimates: list[Estimate], expected: Estimate | None = None) -> Finding:
    """Any of them may truly be the smallest, and by chance one of many looks small.

    So the high end shares its 5% among them all, with half for the one that was `expected`.
    """
    share = INTERVAL[0] / (2 if expected else 1)
    highs = [_end(each.draws, 1 - share / len(estimates)) for each in estimates]
    highs += [_end(expected.draws, 1 - share)] if expected else []
    lows = [each.bounds[0] for each in estimates]
    return Finding(min(each.mean for each in estimates), float(np.min(lows)), float(np.min(highs)))


def widest_gap(groups: list[list[Bracketed]]) -> Finding:
    """The largest difference within any group.

    Noise alone makes the largest of many gaps look large, so the low end shares its 5% among them.
    """
    pairs = [pair for group in groups for pair in permutations(group, 2)]
    lows = [_end(a.lows - b.highs, INTERVAL[0] / len(pairs)) for a, b in pairs]
    highs = np.max([a.highs - b.lows for a, b in pairs], axis=0)
    value = np.max([a.mean - b.mean for a, b in pairs])
    return Finding(float(value), float(np.max([0, *lows])), _end(highs, INTERVAL[1]))


def _end(draws: np.ndarray, share: float) -> float:
    return math.nan if np.isnan(draws).any() else float(np.quantile(draws, share, method="nearest"))
