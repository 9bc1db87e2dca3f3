"""The crossover: the gold count at which weak labels turn from helping to hurting."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from goldcross.core.gains import INTERVAL, Gains

Status = Literal["found", "below grid", "above grid"]


@dataclass(frozen=True)
class Crossover:
    """A gold count, with its 90% interval.

    `estimate` is None unless `status` is `found`. An open end of the interval is 0 or infinity.
    If any point has only one seed, there is no interval, and both ends are None.
    The crossover comes after the grid's gold count `after`, and before the count `before`.
    """

    estimate: float | None
    low: float | None
    high: float | None
    status: Status
    after: int | None
    before: int | None

    @property
    def count(self) -> float:
        """The estimate, or 0 below the grid and infinity above it, as the interval's ends are."""
        return self.estimate or (np.inf if self.status == "above grid" else 0)


def locate(curve: Gains, level: float = 0) -> Crossover:
    """The gold count at which the gain falls below `level`. `curve` comes from `Gains.curve`."""
    (peak,), (estimate,) = crossings(curve.n_gold, curve.mean[None] - level)
    low = high = None
    if np.isfinite(curve.draws).all():
        _, estimates = crossings(curve.n_gold, curve.draws - level)
        low, high = np.quantile(estimates, INTERVAL, method="nearest").tolist()
    after, before = [None, *curve.n_gold.tolist(), None][peak : peak + 2]
    if after is None or before is None:
        return Crossover(None, low, high, "above grid" if after else "below grid", after, before)
    return Crossover(float(estimate), low, high, "found", after, before)


def crossings(n_gold: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each curve, how many points lie before its crossover, and the crossover's gold count.

    `n_gold` is (points,) and ascending, `gains` is (curves, points), and both results are
    (curves,). A noisy curve may change sign several times, so the crossover is taken where the
    cumulative gain peaks. It is interpolated in log gold count, and is 0 or infinity off the grid.
    """
    sums = np.pad(gains.cumsum(axis=1), ((0, 0), (1, 0)))
    peak = sums.round(12).argmax(axis=1)  # Rounding error must not break a tie.
    estimates = np.where(peak == 0, 0, np.inf)
    inside = np.flatnonzero((peak > 0) & (peak < len(n_gold)))
    right = peak[inside]
    helps, hurts = gains[inside, right - 1], gains[inside, right]
    ratio = n_gold[right] / n_gold[right - 1]
    estimates[inside] = n_gold[right - 1] * ratio ** (helps / (helps - hurts))
    return peak, estimates
