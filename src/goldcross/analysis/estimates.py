"""Means and paired differences of the cells' AUCs, with intervals over seeds and test groups."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from goldcross.analysis.frames import POINT
from goldcross.analysis.gains import paired_gains
from goldcross.core.gains import DRAWS, INTERVAL, Gains, seed_draws
from goldcross.core.scaling import scaling_exponent

CEILING_MAX_GOLD = 50
# A point's regime says what weak labels do there. With one seed it is unknown, and empty.
REGIMES = ("helps", "tie", "hurts", "")

Point = tuple[int, int]  # A gold count and a weak count.


@dataclass(frozen=True)
class Estimate:
    """A mean, with random draws from its sampling distribution.

    Estimates from the same seeds use the same random numbers, so their draws can be subtracted.
    """

    mean: float
    draws: np.ndarray  # (DRAWS,); NaN if there is only one seed

    @property
    def bounds(self) -> tuple[float, float]:
        """The two ends of the 90% interval."""
        low, high = np.quantile(self.draws, INTERVAL).tolist()
        return low, high

    def __sub__(self, other: Estimate) -> Estimate:
        return Estimate(self.mean - other.mean, self.draws - other.draws)


@dataclass(frozen=True)
class CellAUCs:
    """A selection of cells, with the change in their AUCs under each resample of the test groups.

    An empty selection is false.
    """

    cells: pd.DataFrame  # Its index holds each cell's column in `noise`.
    noise: np.ndarray  # (DRAWS, all cells of the study)

    @classmethod
    def without_test_noise(cls, cells: pd.DataFrame) -> CellAUCs:
        """For cells without test predictions. Intervals then cover only the seeds."""
        return cls(cells.reset_index(drop=True), np.zeros((DRAWS, len(cells))))

    def __bool__(self) -> bool:
        return not self.cells.empty

    def where(self, **values: object) -> CellAUCs:
        """The cells with these values in these columns. A list matches any of its items."""
        keep = np.ones(len(self.cells), bool)
        for column, value in values.items():
            keep &= self.cells[column].isin(value if isinstance(value, list) else [value])
        return CellAUCs(self.cells[keep], self.noise)

    def at(self, points: Iterable[Point]) -> CellAUCs:
        keep = pd.MultiIndex.from_frame(self.cells[POINT]).isin(list(points))
        return CellAUCs(self.cells[keep], self.noise)

    @property
    def with_weak(self) -> CellAUCs:
        return CellAUCs(self.cells[self.cells.n_weak > 0], self.noise)

    def minus(self, other: CellAUCs, on: Iterable[str] = POINT) -> CellAUCs:
        """The differences in AUC between cells that share their seed and the columns `on`."""
        keys = [*on, "seed"]
        left = self.cells.reset_index(names="left")
        right = other.cells[[*keys, "auc"]].reset_index(names="right")
        pairs = left.merge(right, on=keys, suffixes=("", "_other"))
        noise = self.noise[:, pairs.pop("left")] - other.noise[:, pairs.pop("right")]
        return CellAUCs(pairs.assign(auc=pairs.auc - pairs.pop("auc_other")), noise)

    # The methods below expect the cells of a single arm.

    def over_gold_only(self) -> CellAUCs:
        """The cells with weak labels, each with its gain in place of its AUC."""
        return self.with_weak.minus(self.where(n_weak=0), on=["n_gold"])

    def gains(self) -> Gains | None:
        """The gain at each point, or None if no cell has a gold-only cell to compare with."""
        return paired_gains(self.cells, self._selected_noise) if self.over_gold_only() else None

    def regime_by_point(self) -> dict[Point, str]:
        if not (gains := self.gains()):
            return {}
        points = zip(gains.n_gold.tolist(), gains.n_weak.tolist(), strict=True)
        return dict(zip(points, gains.regimes, strict=True))

    def points_by_regime(self) -> dict[str, list[Point]]:
        """Only the regimes that occur are keys, in the order of `REGIMES`."""
        regime_of = self.regime_by_point()
        return {
            regime: points
            for regime in REGIMES
            if (points := [point for point in regime_of if regime_of[point] == regime])
        }

    def mean(self) -> Estimate:
        """The mean AUC over all points and seeds."""
        by_seed = self.cells.pivot(index=POINT, columns="seed", values="auc").to_numpy()
        draws = seed_draws(by_seed).mean(axis=1) + self._selected_noise.mean(axis=1)
        return Estimate(float(np.nanmean(by_seed, axis=1).mean()), draws)

    def weak_ceiling(self) -> Estimate | None:
        """The best mean AUC of any point with weak labels and at most `CEILING_MAX_GOLD` gold."""
        cells = self.with_weak.cells
        means = cells[cells.n_gold <= CEILING_MAX_GOLD].groupby(POINT).auc.mean()
        return self.at([means.idxmax()]).mean() if len(means) else None

    def scaling_exponent(self) -> float:
        """The exponent β with which the gold-only error falls as the gold count grows."""
        means = self.where(n_weak=0).cells.groupby("n_gold").auc.mean()
        return scaling_exponent(means.index.to_numpy(), means.to_numpy())

    @property
    def _selected_noise(self) -> np.ndarray:
        return self.noise[:, self.cells.index]
