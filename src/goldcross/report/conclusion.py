"""Decide what the report concludes about an arm. The sentences are in `conclusion.txt`."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from goldcross.analysis.frames import Arm, best_points, even_grid, select
from goldcross.base.errors import listing
from goldcross.core.gains import NEGLIGIBLE_GAIN
from goldcross.report.numbers import count, gold_interval
from goldcross.report.render import paragraph


@dataclass(frozen=True)
class Crossing:
    """The gold count at which the gain falls below a level: zero, or the negligible gain."""

    status: str
    estimate: float
    interval: str  # Empty if there is none.
    unbounded: bool  # Whether the interval reaches past both ends of the grid.
    after: float  # The last gold count before the crossing, or 0 if there is none.


@dataclass(frozen=True)
class Conclusion:
    gold_counts: list[int]
    crossover: Crossing
    # Where the gain becomes negligible. It is given only if weak labels never clearly hurt, and it
    # then takes the crossover's place as the answer.
    fade: Crossing | None
    # The gold counts that contradict the answer, as text.
    hurt_at: str
    helped_at: str
    gains_within_noise: bool  # The answer favours weak labels somewhere, but no gain is clear.
    several_weak_counts: bool


def answer(arm: Arm, crossovers: pd.DataFrame, gains: pd.DataFrame) -> str:
    """A paragraph that says where the crossover is, how sure that is, and what to do."""
    return paragraph("conclusion.txt", "answer", _conclude(arm, crossovers, gains))


def _conclude(arm: Arm, crossovers: pd.DataFrame, gains: pd.DataFrame) -> Conclusion | None:
    points = select(gains, arm)
    if points.empty:
        return None
    best = best_points(points).set_index("n_gold")
    # A point with one seed has no regime, so the sign of its gain stands in for one.
    by_sign = np.sign(best.gain).map({1: "helps", -1: "hurts"})
    regimes = best.regime.replace("", np.nan).fillna(by_sign)
    helps, hurts = (best.index[regimes == regime] for regime in ("helps", "hurts"))

    row, gold_counts = (
        select(crossovers, arm).query("n_weak == 'best'").iloc[0],
        best.index.tolist(),
    )
    crossover, fade = (_crossing(row, prefix, gold_counts) for prefix in ("", "fade_"))
    fades = hurts.empty and fade.status != "above grid"
    last_helped = fade.after if fades else crossover.after
    worthwhile = helps[best.gain[helps] >= NEGLIGIBLE_GAIN]
    return Conclusion(
        gold_counts,
        crossover,
        fade if fades else None,
        hurt_at=listing(map(count, hurts[hurts <= last_helped])),
        helped_at=listing(map(count, worthwhile[worthwhile > last_helped])),
        gains_within_noise=bool(helps.empty and last_helped),
        several_weak_counts=even_grid(points).n_weak.nunique() > 1,
    )


def _crossing(row: pd.Series, prefix: str, gold_counts: list[int]) -> Crossing:
    low, high = row[f"{prefix}low"], row[f"{prefix}high"]
    return Crossing(
        status=row[f"{prefix}status"],
        estimate=row[f"{prefix}estimate"],
        interval=gold_interval(low, high, gold_counts),
        unbounded=(low, high) == (0, math.inf),
        after=np.nan_to_num(row[f"{prefix}after"]),
    )
