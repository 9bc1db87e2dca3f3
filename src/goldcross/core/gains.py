"""The gain of weak labels over gold only, with draws that give its interval."""

from dataclasses import dataclass

import numpy as np

from goldcross.base.errors import listing

DRAWS = 4000
NEGLIGIBLE_GAIN = 0.01
INTERVAL = (0.05, 0.95)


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
