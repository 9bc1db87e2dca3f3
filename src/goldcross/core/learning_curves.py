"""The prior: learning curves with and without weak labels, in skill. See docs/backtest.md.

Given its two shapes, a curve is linear in standard normal causes, so the posterior is exact.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

# The support at which gold alone has 70% of its ceiling, and how gold's share of the images weighs.
SHAPES = list(product((3, 8, 20, 50), (0.6, 1.0)))
_BUMPS = np.arange(-1.0, 13)  # Where a curve may depart from its shape, in log support.
_NAMED = ("labeler", "weak", "ceiling", "both", "gold", "merged", "trend", "seed", "other seed")
CAUSES = len(_NAMED) + 2 * len(_BUMPS)


@dataclass(frozen=True)
class Curves:
    """Possible worlds, one per row of `causes`. Heads are linear, and students really trained."""

    causes: np.ndarray
    half_way: np.ndarray | float
    gold_weight: np.ndarray | float
    support_per_label: float
    weak_support: np.ndarray  # Hard labels that are few, or nearly all alike, teach little.

    def labeler(self) -> np.ndarray:
        return 0.4 + 0.3 * self._cause("labeler")

    def weak_only(self) -> np.ndarray:
        reach = np.sqrt(self.weak_support / (self.weak_support + 10)).mean()
        return reach * self._weak_ceiling()

    def gold_head(self, n_gold: float) -> np.ndarray:
        luck = np.hypot(0.02, 0.12 / np.sqrt(self._support(n_gold)))
        return self._learnt(n_gold) + luck * self._bumps(n_gold, 0)

    def merged_head(self, n_gold: float, n_weak: float) -> np.ndarray:
        gold = self._weight(n_gold, n_weak)
        mixed = (1 - gold) * self.weak_only() + gold * self.gold_head(n_gold + n_weak)
        # Two sources err in different ways, so a blend usually beats their mean.
        return mixed + 0.1 * gold * (1 - gold) ** 0.5 * (1 + self._bumps(n_gold, 1))

    def gold_student(self, n_gold: float) -> np.ndarray:
        return self.gold_head(n_gold) + self._trained(n_gold) + 0.03 * self._cause("seed")

    def merged_student(self, n_gold: float, n_weak: float) -> np.ndarray:
        if not n_weak:
            return self.gold_student(n_gold)
        gold = self._weight(n_gold, n_weak)
        weak = 0.06 * self._cause("both") + 0.04 * self._cause("merged")
        trained = (1 - gold) * weak + gold * self._trained(n_gold + n_weak)
        return self.merged_head(n_gold, n_weak) + trained + 0.03 * self._cause("other seed")

    def _weak_ceiling(self) -> np.ndarray:
        return 0.02 + 0.85 * self.labeler() + 0.1 * self._cause("weak")

    def _learnt(self, n_gold: float) -> np.ndarray:
        weak, support = self._weak_ceiling(), self._support(n_gold)
        ceiling = weak + 0.33 * (1 - weak) + 0.17 * self._cause("ceiling")
        return ceiling * np.sqrt(support / (support + self.half_way))

    def _trained(self, n_gold: float) -> np.ndarray:
        """What training the whole student adds to a head."""
        trend = 0.02 * np.log(self._support(n_gold) / 25) * self._cause("trend")
        return 0.06 * self._cause("both") + 0.04 * self._cause("gold") + trend

    def _weight(self, n_gold: float, n_weak: float) -> np.ndarray:
        return np.power(n_gold / (n_gold + n_weak), self.gold_weight)

    def _support(self, n_gold: float) -> float:
        return n_gold * self.support_per_label

    def _cause(self, name: str) -> np.ndarray:
        return self.causes[:, _NAMED.index(name)]

    def _bumps(self, n_gold: float, curve: int) -> np.ndarray:
        """A smooth, standard normal function of the gold count."""
        place = np.clip(np.log(self._support(n_gold)), _BUMPS[0], _BUMPS[-1])
        reach = np.exp(-((place - _BUMPS) ** 2) / 2)
        own = self.causes[:, len(_NAMED) :].reshape(len(self.causes), 2, -1)[:, curve]
        return own @ reach / np.linalg.norm(reach)
