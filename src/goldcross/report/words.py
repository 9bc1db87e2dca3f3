"""Put results into words: the answer, and the names of arms."""

import math
from typing import Any

import pandas as pd

from goldcross.analysis.frames import ARM, select
from goldcross.analysis.study import NEGLIGIBLE_GAIN
from goldcross.files import Settings

_USUAL = {"filter": "none", "projection": "map", "control": "none", "draw": "stratified"}
_USUAL |= {"method": "merge", "recipe": "fair"}


def arm_title(arm: Settings) -> str:
    unusual = [f"{key} {arm[key]}" for key, usual in _USUAL.items() if arm[key] not in (usual, "")]
    source = f"labeler {arm['labeler']}" if arm["labeler"] else "gold only"
    return ", ".join([f"{arm['dataset']}: {arm['student']}", source, *unusual])


def arm_slug(arm: Settings) -> str:
    return "+".join(arm[key] for key in ARM if arm[key] not in (_USUAL.get(key), ""))


def count(value: float) -> str:
    return f"{value:,.0f}"


def interval(low: float, high: float, gold_counts: list[int]) -> str:
    """An open end is named by the end of the grid that it lies beyond."""
    if math.isnan(low):
        return "one seed gives no interval"
    beyond = {0: f"under {count(min(gold_counts))}", math.inf: f"over {count(max(gold_counts))}"}
    ends = dict.fromkeys(beyond.get(end, count(end)) for end in (low, high))
    return " to ".join(ends)


def answer(arm: Settings, crossovers: pd.DataFrame, gains: pd.DataFrame) -> str:
    """Where the crossover is, how sure that is, and what to do on each side."""
    points = select(gains, arm)
    if points.empty:
        return "No cell mixes gold and weak labels, so there is no crossover to find."
    row: Any = select(crossovers, arm).query("n_weak == 'best'").iloc[0]
    best = points.loc[points.groupby("n_gold").gain.idxmax()]
    grid = best.n_gold.tolist()
    first, last = count(grid[0]), count(grid[-1])

    def sure(prefix: str) -> str:
        text = interval(row[f"{prefix}low"], row[f"{prefix}high"], grid)
        return text if math.isnan(row.low) else f"90% interval: {text}"

    one_seed = math.isnan(row.low)
    hurts = (best.gain < 0).any() if one_seed else (best.regime == "hurts").any()
    helps = (best.gain > 0).any() if one_seed else (best.regime == "helps").any()
    if not hurts and row.fade_status == "found":
        text = (
            f"The gain from weak labels fades below {NEGLIGIBLE_GAIN} AUC at about "
            f"{count(row.fade_estimate)} gold labels ({sure('fade_')}): with fewer, add the weak "
            "labels; with more, gold alone does as well. No gold count is clearly hurt by them."
        )
        if row.status == "found":
            text += f" The crossover is at about {count(row.estimate)} ({sure('')})."
    elif not hurts and row.fade_status == "below grid":
        text = (
            f"Weak labels gain less than {NEGLIGIBLE_GAIN} AUC already at {first} gold labels, the "
            f"fewest tried ({sure('fade_')}): train on gold alone. "
            "No gold count is clearly hurt by them."
        )
    elif row.status == "found":
        text = (
            f"The crossover is at about {count(row.estimate)} gold labels ({sure('')}): "
            "with fewer, add the weak labels; with more, train on gold alone."
        )
    elif row.status == "above grid":
        text = (
            f"The crossover is above {last} gold labels, the most tried ({sure('')}): "
            "up to there, add the weak labels; to find it, try larger gold counts."
        )
    else:
        text = (
            f"The crossover is below {first} gold labels, the fewest tried ({sure('')}): "
            "from there up, train on gold alone."
        )
    if not helps and row.fade_status != "below grid":
        text += " No gain is clear of noise, though: add seeds before you rely on this."
    if points.n_weak.nunique() > 1:
        text += " This takes the best weak count at each gold count, which flatters weak labels."
    return text
