"""Choose which gold counts to train next, to find the crossover without training the whole grid."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from goldcross.core.crossover import Crossover, locate
from goldcross.core.gains import Gains

_SEEDS_FOR_AN_INTERVAL = 3  # With two seeds, the t distribution has no mean.

Depths = dict[int, int]  # The number of seeds at each gold count.


@dataclass(frozen=True)
class Search:
    """A search along one curve of gains. It assumes that the gain changes its sign once."""

    counts: list[int]  # The gold counts that may be trained, in increasing order.
    seeds: int  # The most seeds that one gold count may have.
    start: float  # The gold count at which the crossover is expected.
    width: float  # The search ends when the interval's high end is at most this times its low end.

    def run(
        self, depths: Depths, gains: Callable[[Depths], Gains]
    ) -> tuple[Depths, Crossover | None]:
        """The depths to train next, and the crossover so far. No depths means the search is over.

        `depths` says what is trained already, and `gains` computes the curve from any part of it.
        The search first finds the change of sign with one seed per gold count. It then adds seeds
        on both sides of it. While the interval is too wide, it adds the neighbouring gold counts
        that the interval reaches, and after those, further seeds.
        """
        if not depths:
            return dict.fromkeys(self._enclosing(self.start), 1), None
        enough, replicated = self._enough_seeds, self.replicated(depths)
        if not replicated or enough == 1:
            rough = locate(gains(depths))
            if untried := self._untried_around(rough):
                return {self._next_count(untried, rough, len(depths)): 1}, None
            if not replicated:
                return dict.fromkeys(filter(None, (rough.after, rough.before)), enough), None

        found = locate(gains(replicated))
        if untried := self._untried_around(found):
            return {untried[0 if found.after else -1]: enough}, found
        if found.low is None or found.high is None or self.narrow_enough(found):
            return {}, found
        reached = self._enclosing(found.low, found.high)
        lacking = [count for count in reached if count not in replicated]
        below = [count for count in lacking if count < min(replicated)]
        above = [count for count in lacking if count > min(replicated)]
        if neighbours := [*below[-1:], *above[:1]]:
            return dict.fromkeys(neighbours, enough), found
        return {n: replicated[n] + 1 for n in reached if replicated[n] < self.seeds}, found

    def replicated(self, depths: Depths) -> Depths:
        """The gold counts that have enough seeds to count towards the answer."""
        return {count: depth for count, depth in depths.items() if depth >= self._enough_seeds}

    def narrow_enough(self, found: Crossover) -> bool:
        """Whether the interval meets `width`, after it is clipped to the trainable gold counts."""
        if found.low is None or found.high is None:
            return False
        low, high = np.clip([found.low, found.high], self.counts[0], self.counts[-1])
        return bool(high <= self.width * low)

    @property
    def _enough_seeds(self) -> int:
        return min(self.seeds, _SEEDS_FOR_AN_INTERVAL)

    def _enclosing(self, low: float, high: float | None = None) -> list[int]:
        """The shortest run of gold counts that encloses these values, as far as the grid allows."""
        first = np.searchsorted(self.counts, low, "right") - 1
        last = np.searchsorted(self.counts, low if high is None else high, "right")
        return self.counts[max(int(first), 0) : int(last) + 1]

    def _untried_around(self, found: Crossover) -> list[int]:
        """The gold counts that lie between the two trained points on either side of a crossover."""
        return [n for n in self.counts if (found.after or 0) < n < (found.before or math.inf)]

    def _next_count(self, untried: list[int], rough: Crossover, n_tried: int) -> int:
        """Bisect if both sides are known. Otherwise step outwards, further with each try."""
        if rough.after and rough.before:
            return untried[len(untried) // 2]
        step = min(max(n_tried - 1, 1), len(untried))
        return untried[step - 1 if rough.after else -step]
