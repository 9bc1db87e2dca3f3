"""The gain of weak labels over gold only, with draws that give its interval."""

from dataclasses import dataclass

import numpy as np

from goldcross.base.errors import listing

DRAWS = 4000
NEGLIGIBLE_GAIN = 0.01
INTERVAL = (0.05, 0.95)


@dataclass(frozen=True)
class Gains:
    """The gain in AUC at each point of a grid, which is a pair of a gold and a weak count."""

    n_gold: np.ndarray  # (points,)
    n_weak: np.ndarray  # (points,)
    mean: np.ndarray  # (points,)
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
        # The best point is picked once, by its mean. Picking it again in each draw would add the
        # selection bias a second time, and the 90% intervals would cover only 74 to 92%.
        draws = self.draws[:, best]
        return Gains(self.n_gold[best], self.n_weak[best], self.mean[best], draws)

    @property
    def bounds(self) -> np.ndarray:
        """The low and the high ends of the intervals, (2, points)."""
        return np.quantile(self.draws, INTERVAL, axis=0)

    @property
    def regimes(self) -> list[str]:
        """For each point, `helps`, `hurts` or `tie`, or an empty string if it has no interval."""
        low, high = self.bounds
        regimes = np.select([low > 0, high < 0, np.isnan(low)], ["helps", "hurts", ""], "tie")
        return [str(regime) for regime in regimes]


def seed_draws(gains: np.ndarray) -> np.ndarray:
    """Draws of each point's mean over seeds, (DRAWS, points), from a multivariate t distribution.

    `gains` is (points, seeds), with NaN for a seed that was not run. The draws keep the
    correlation between points that share seeds.
    """
    seeds = np.isfinite(gains).sum(axis=1).astype(float)
    degrees = min(seeds[seeds > 1], default=2) - 1
    seeds[seeds == 1] = np.nan
    rng = np.random.default_rng(0)
    mean = np.nanmean(gains, axis=1)
    errors = np.nan_to_num(gains.T - mean) / np.sqrt(seeds * (seeds - 1))
    normal = rng.standard_normal((DRAWS, len(errors))) @ errors
    return mean + normal / np.sqrt(rng.chisquare(degrees, (DRAWS, 1)) / degrees)
