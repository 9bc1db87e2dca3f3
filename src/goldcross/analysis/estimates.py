"""Means and paired differences of cells' AUCs, with intervals over seeds and test groups."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from goldcross.analysis.gains import paired_gains
from goldcross.core.gains import DRAWS, INTERVAL, Gains, seed_draws
from goldcross.core.scaling import scaling_exponent

POINT = ["n_gold", "n_weak"]
CEILING_MAX_GOLD = 50


@dataclass(frozen=True)
class Estimate:
    """Estimates of the same seeds are drawn together, so their draws can be combined."""

    mean: float
    draws: np.ndarray  # (DRAWS,); NaN with one seed

    @property
    def bounds(self) -> tuple[float, float]:
        low, high = np.quantile(self.draws, INTERVAL).tolist()
        return low, high

    def __sub__(self, other: "Estimate") -> "Estimate":
        return Estimate(self.mean - other.mean, self.draws - other.draws)


@dataclass(frozen=True)
class Scores:
    """Some cells, and what resampling the test groups adds to their `auc`."""

    cells: pd.DataFrame  # Its index picks columns of `noise`.
    noise: np.ndarray

    @classmethod
    def exact(cls, cells: pd.DataFrame) -> "Scores":
        """Without test predictions, intervals cover the seeds only."""
        return cls(cells.reset_index(drop=True), np.zeros((DRAWS, len(cells))))

    def __bool__(self) -> bool:
        return not self.cells.empty

    def where(self, **values: object) -> "Scores":
        """A value may be a list, of which any will do."""
        keep = np.ones(len(self.cells), bool)
        for column, value in values.items():
            keep &= self.cells[column].isin(value if isinstance(value, list) else [value])
        return Scores(self.cells[keep], self.noise)

    def at(self, points: Iterable[tuple[int, int]]) -> "Scores":
        keep = pd.MultiIndex.from_frame(self.cells[POINT]).isin(list(points))
        return Scores(self.cells[keep], self.noise)

    @property
    def with_weak(self) -> "Scores":
        return Scores(self.cells[self.cells.n_weak > 0], self.noise)

    @property
    def own_noise(self) -> np.ndarray:
        return self.noise[:, self.cells.index]

    def minus(self, other: "Scores", on: Iterable[str] = POINT) -> "Scores":
        """The differences of the cells that agree in `on` and in their seed."""
        keys = [*on, "seed"]
        theirs = other.cells[[*keys, "auc"]].reset_index(names="theirs")
        pairs = self.cells.reset_index(names="ours").merge(theirs, on=keys, suffixes=("", "_other"))
        noise = self.noise[:, pairs.pop("ours")] - other.noise[:, pairs.pop("theirs")]
        return Scores(pairs.assign(auc=pairs.auc - pairs.pop("auc_other")), noise)

    def over_gold_only(self) -> "Scores":
        """Each weak cell's gain. The cells are those of one arm."""
        return self.with_weak.minus(self.where(n_weak=0), on=["n_gold"])

    def gains(self) -> Gains | None:
        return paired_gains(self.cells, self.own_noise) if self.over_gold_only() else None

    def regimes(self) -> dict[str, list[tuple[int, int]]]:
        """The operating points of each regime that occurs."""
        gains, points = self.gains(), dict[str, list[tuple[int, int]]]()
        if gains:
            for regime, *point in zip(gains.regimes, gains.n_gold, gains.n_weak, strict=True):
                points.setdefault(regime, []).append((int(point[0]), int(point[1])))
        return {name: points[name] for name in ("helps", "tie", "hurts", "") if name in points}

    def regime_at(self) -> dict[tuple[int, int], str]:
        return {point: regime for regime, points in self.regimes().items() for point in points}

    def mean(self) -> Estimate:
        """Over operating points and seeds. The cells are those of one arm."""
        by_seed = self.cells.pivot(index=POINT, columns="seed", values="auc").to_numpy()
        draws = seed_draws(by_seed).mean(axis=1) + self.own_noise.mean(axis=1)
        return Estimate(float(np.nanmean(by_seed, axis=1).mean()), draws)

    def ceiling(self) -> Estimate | None:
        """The best mean AUC with weak labels and few gold ones."""
        cells = self.with_weak.cells
        means = cells[cells.n_gold <= CEILING_MAX_GOLD].groupby(POINT).auc.mean()
        return self.at([means.idxmax()]).mean() if len(means) else None

    def exponent(self) -> float:
        means = self.where(n_weak=0).cells.groupby("n_gold").auc.mean()
        return scaling_exponent(means.index.to_numpy(), means.to_numpy())
