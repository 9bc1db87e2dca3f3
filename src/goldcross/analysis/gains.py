"""Seed-paired gains over gold only, with plausible draws of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from goldcross.errors import listing

DRAWS = 4000
NEGLIGIBLE_GAIN = 0.01
INTERVAL = (0.05, 0.95)
_KEYS = ["n_gold", "n_weak", "seed"]


@dataclass(frozen=True)
class Gains:
    """One value per operating point."""

    n_gold: np.ndarray
    n_weak: np.ndarray
    mean: np.ndarray
    draws: np.ndarray  # (DRAWS, points); NaN where a point has one seed

    def curve(self, n_weak: int | str) -> "Gains":
        """The points of one weak count, or for `best`, the largest gain at each gold count."""
        if n_weak == "best":
            columns = [np.flatnonzero(self.n_gold == count) for count in np.unique(self.n_gold)]
        else:
            columns = list(np.flatnonzero(self.n_weak == n_weak)[:, None])
        if not columns:
            known = listing(np.unique(self.n_weak))
            raise ValueError(f"n_weak is {n_weak!r}, but must be 'best' or one of {known}.")
        best = [points[self.mean[points].argmax()] for points in columns]
        # Taking the largest again in each draw would flatter twice, and cover only 74 to 92%.
        draws = self.draws[:, best]
        return Gains(self.n_gold[best], self.n_weak[best], self.mean[best], draws)

    @property
    def bounds(self) -> np.ndarray:
        """The low and the high ends of the intervals, (2, points)."""
        return np.quantile(self.draws, INTERVAL, axis=0)

    @property
    def regimes(self) -> list[str]:
        low, high = self.bounds
        return np.select([low > 0, high < 0, np.isnan(low)], ["helps", "hurts", ""], "tie").tolist()


def paired_gains(cells: pd.DataFrame, test_noise: np.ndarray | None = None) -> Gains:
    """`test_noise`, of shape (DRAWS, cells), is what resampling the test set adds to each AUC."""
    cells = _checked(cells).assign(position=np.arange(len(cells)))
    mixed = cells[(cells.n_gold > 0) & (cells.n_weak > 0)]
    gold_only = cells[cells.n_weak == 0].drop(columns="n_weak")
    pairs = mixed.merge(gold_only, "left", ["n_gold", "seed"], suffixes=("", "_gold"))
    if pairs.empty:
        raise ValueError("No cell has both gold and weak labels, so there is no gain to measure.")
    for row in pairs[pairs.auc_gold.isna()].itertuples():
        raise ValueError(f"No gold-only cell (n_weak 0) for n_gold {row.n_gold}, seed {row.seed}.")

    pairs["gain"] = pairs.auc - pairs.auc_gold
    by_seed = pairs.pivot(index=["n_gold", "n_weak"], columns="seed", values="gain").sort_index()
    mean = by_seed.mean(axis=1).to_numpy()
    draws = seed_draws(by_seed.to_numpy())
    if test_noise is not None:
        for point, (_, rows) in enumerate(pairs.groupby(["n_gold", "n_weak"])):
            change = test_noise[:, rows.position] - test_noise[:, rows.position_gold]
            draws[:, point] += change.mean(axis=1)
    n_gold, n_weak = (by_seed.index.get_level_values(level).to_numpy() for level in (0, 1))
    return Gains(n_gold, n_weak, mean, draws)


def seed_draws(gains: np.ndarray) -> np.ndarray:
    """Draws of the mean of (points, seeds), from a multivariate t. NaN marks a seed not run."""
    seeds = np.isfinite(gains).sum(axis=1).astype(float)
    freedom = min(seeds[seeds > 1], default=2) - 1
    seeds[seeds == 1] = np.nan
    rng = np.random.default_rng(0)
    mean = np.nanmean(gains, axis=1)
    errors = np.nan_to_num(gains.T - mean) / np.sqrt(seeds * (seeds - 1))
    normal = rng.standard_normal((DRAWS, len(errors))) @ errors
    return mean + normal / np.sqrt(rng.chisquare(freedom, (DRAWS, 1)) / freedom)


def _checked(cells: pd.DataFrame) -> pd.DataFrame:
    if absent := [column for column in [*_KEYS, "auc"] if column not in cells]:
        raise ValueError(f"cells lacks the columns {listing(absent)}.")
    checked = cells[[*_KEYS, "auc"]].reset_index(drop=True)
    for column, top in (("n_gold", 2**53), ("n_weak", 2**53), ("auc", 1)):
        numbers = pd.to_numeric(checked[column], errors="coerce")
        for value in checked[column][~numbers.between(0, top).fillna(False)]:
            wanted = "a number from 0 to 1" if column == "auc" else "a count"
            raise ValueError(f"{column} must be {wanted}, but one is {value!r}.")
        checked[column] = numbers.astype(float if column == "auc" else int)
    for row in checked[checked.duplicated(_KEYS)].itertuples():
        raise ValueError(
            f"Duplicate cell: n_gold {row.n_gold}, n_weak {row.n_weak}, seed {row.seed}. "
            "Pass the cells of one data set, student, recipe, labeler and method."
        )
    return checked
