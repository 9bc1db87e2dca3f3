"""Which points of one curve of gains to train next, from those that are trained."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from goldcross.core.crossover import Crossover, locate
from goldcross.core.gains import Gains

_SEEDS_FOR_AN_INTERVAL = 3  # With two, the t distribution has no mean.

Depths = dict[int, int]  # How many seeds each gold count has.


@dataclass(frozen=True)
class Search:
    counts: list[int]  # The gold counts that may be trained, in order.
    seeds: int  # The most that each may have.
    start: float  # Where the crossover is expected.
    width: float  # Of the interval that will do: its high end over its low end.

    def run(
        self, depths: Depths, gains: Callable[[Depths], Gains]
    ) -> tuple[Depths, Crossover | None]:
        """The depths to reach next, which are none at the end, and the answer so far.

        One seed finds the sign change. Its two sides get more seeds, and then neighbours and
        further seeds are added for as long as the interval is too wide and reaches them.
        """
        if not depths:
            return dict.fromkeys(self._around(self.start), 1), None
        enough, solid = self._enough, self.solid(depths)
        if not solid or enough == 1:
            rough = locate(gains(depths))
            if between := self._between(rough):
                return {self._next_probe(between, rough, len(depths)): 1}, None
            if not solid:
                return dict.fromkeys(filter(None, (rough.after, rough.before)), enough), None
        found = locate(gains(solid))
        if between := self._between(found):
            return {between[0 if found.after else -1]: enough}, found
        if found.low is None or found.high is None or self.narrow_enough(found):
            return {}, found
        reached = self._around(found.low, found.high)
        thin = [count for count in reached if count not in solid]
        below, above = [n for n in thin if n < min(solid)], [n for n in thin if n > min(solid)]
        if wider := [*below[-1:], *above[:1]]:
            return dict.fromkeys(wider, enough), found
        return {count: solid[count] + 1 for count in reached if solid[count] < self.seeds}, found

    def solid(self, depths: Depths) -> Depths:
        """The points that the answer rests on."""
        return {count: depth for count, depth in depths.items() if depth >= self._enough}

    @property
    def _enough(self) -> int:
        return min(self.seeds, _SEEDS_FOR_AN_INTERVAL)

    def narrow_enough(self, found: Crossover) -> bool:
        """An open end counts as the end of the range, beyond which nothing can be trained."""
        if found.low is None or found.high is None:
            return False
        low, high = np.clip([found.low, found.high], self.counts[0], self.counts[-1])
        return bool(high <= self.width * low)

    def _around(self, low: float, high: float | None = None) -> list[int]:
        """The fewest counts that enclose these values, as far as the range goes."""
        first = np.searchsorted(self.counts, low, "right") - 1
        last = np.searchsorted(self.counts, low if high is None else high, "right")
        return self.counts[max(int(first), 0) : int(last) + 1]

    def _between(self, found: Crossover) -> list[int]:
        return [n for n in self.counts if (found.after or 0) < n < (found.before or math.inf)]

    def _next_probe(self, between: list[int], rough: Crossover, tried: int) -> int:
        """Halve a closed gap. Into an open one, stride further with each miss."""
        if rough.after and rough.before:
            return between[len(between) // 2]
        stride = min(max(tried - 1, 1), len(between))
        return between[stride - 1 if rough.after else -stride]
