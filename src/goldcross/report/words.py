"""Put results into words: the answer, and the names of arms."""

import math

import numpy as np
import pandas as pd

from goldcross.analysis.frames import ARM, even_grid, select
from goldcross.analysis.noise import STEPS
from goldcross.base.errors import listing
from goldcross.base.files import Settings
from goldcross.core.gains import NEGLIGIBLE_GAIN

_USUAL = {"filter": "none", "projection": "map", "control": "none", "draw": "stratified"}
_USUAL |= {"method": "merge", "recipe": "fair"}

_CROSSOVER = {
    "found": "The crossover is at about {estimate} gold labels ({sure}): "
    "with fewer, add the weak labels; with more, train on gold alone.",
    "above grid": "The crossover is above {last} gold labels, the most tried ({sure}): "
    "up to there, add the weak labels; to find it, try larger gold counts.",
    "below grid": "The crossover is below {first} gold labels, the fewest tried ({sure}): "
    "from there up, train on gold alone.",
}
_FADE = {
    "found": f"The gain from weak labels fades below {NEGLIGIBLE_GAIN} AUC at about "
    "{estimate} gold labels ({sure}): with fewer, add the weak labels; with more, gold is enough.",
    "below grid": f"Weak labels gain less than {NEGLIGIBLE_GAIN} AUC already at "
    "{first} gold labels, the fewest tried ({sure}): train on gold alone.",
}
_UNSETTLED = (
    "This study cannot tell where weak labels stop helping: the 90% interval runs from under "
    "{first} to over {last} gold labels. Add seeds or test images."
)
_FLATTERY = "This takes the best weak count at each gold count, which flatters weak labels."


CONTROLS = {
    "": "gold only",
    "none": "the labeler's",
    "random": "random flips",
    "oracle": "true labels",
    "projected": "true answers, projected",
    "classwise": "flips by class",
    "entrywise": "entry flips, own rate",
    "entrywise-projected": "entry flips, projected rate",
}
_FLAWS = {
    "projected": "the label space",
    "random": "the rate",
    "classwise": "asymmetry",
    "none": "dependence on the image",
}


def noise_step(row: pd.Series) -> str:
    """What lies between a row of `noise` and the one that it is compared with."""
    if row.control not in _FLAWS:
        return f"{CONTROLS[row.control]}, minus the labeler's" if row.against else ""
    added = (
        STEPS[STEPS.index(row.against) + 1 : STEPS.index(row.control) + 1] if row.against else ()
    )
    # Without a projection there is no step for it.
    return ", ".join(_FLAWS[s] for s in added if s != "projected" or row.projects)


def arm_title(arm: Settings) -> str:
    unusual = [f"{key} {arm[key]}" for key, usual in _USUAL.items() if arm[key] not in (usual, "")]
    source = f"labeler {arm['labeler']}" if arm["labeler"] else CONTROLS[arm["control"]]
    return ", ".join([f"{arm['dataset']}: {arm['student']}", source, *unusual])


def arm_slug(arm: Settings) -> str:
    return "+".join(arm[key] for key in ARM if arm[key] not in (_USUAL.get(key), ""))


def count(value: float) -> str:
    return "all" if value == math.inf else f"{value:,.0f}"


def score(value: float, digits: int = 3, sign: str = "") -> str:
    return "" if pd.isna(value) else f"{value:{sign}.{digits}f}".replace("-", "\N{MINUS SIGN}")


def between(low: float, high: float, sign: str = "") -> str:
    return " to ".join(filter(None, (score(end, sign=sign) for end in (low, high))))


def interval(low: float, high: float, gold_counts: list[int]) -> str:
    """An open end is named by the end of the grid that it lies beyond."""
    if math.isnan(low):
        return "no interval, as a point has one seed"
    beyond = {0: f"under {count(min(gold_counts))}", math.inf: f"over {count(max(gold_counts))}"}
    ends = dict.fromkeys(beyond.get(end, count(end)) for end in (low, high))
    return " to ".join(ends)


def answer(arm: Settings, crossovers: pd.DataFrame, gains: pd.DataFrame) -> str:
    """Where the crossover is, how sure that is, and what to do on each side."""
    points = even_grid(select(gains, arm))
    if points.empty:
        return "No cell mixes gold and weak labels, so there is no crossover to find."
    row = select(crossovers, arm).query("n_weak == 'best'").iloc[0]
    best = points.loc[points.groupby("n_gold").gain.idxmax()].set_index("n_gold")
    # With one seed there is no regime, and the sign must do.
    regimes = best.regime.replace("", np.nan).fillna(
        np.sign(best.gain).map({1: "helps", -1: "hurts"})
    )
    helps, hurts = (best.index[regimes == regime] for regime in ("helps", "hurts"))
    grid = best.index.tolist()

    def sentence(templates: dict[str, str], prefix: str) -> str:
        ends = interval(row[f"{prefix}low"], row[f"{prefix}high"], grid)
        return templates[row[f"{prefix}status"]].format(
            estimate=count(row[f"{prefix}estimate"]),
            sure=ends if math.isnan(row.low) else f"90% interval: {ends}",
            first=count(grid[0]),
            last=count(grid[-1]),
        )

    fades = hurts.empty and row.fade_status in _FADE
    prefix = "fade_" if fades else ""
    if (row[f"{prefix}low"], row[f"{prefix}high"]) == (0, math.inf):
        return _UNSETTLED.format(first=count(grid[0]), last=count(grid[-1]))
    sentences = [sentence(_FADE if fades else _CROSSOVER, prefix)]
    if fades:
        sentences.append("No gold count is clearly hurt by them.")
        if row.status == "found":
            sentences.append(
                sentence({"found": "The crossover is at about {estimate} ({sure})."}, "")
            )

    last_helped = np.nan_to_num(row[f"{prefix}after"])
    worthwhile = helps[best.gain[helps] >= NEGLIGIBLE_GAIN]
    exceptions = {
        "hurt": hurts[hurts <= last_helped],
        "helped": worthwhile[worthwhile > last_helped],
    }
    for verb, counts in exceptions.items():
        if len(counts):
            where = listing(map(count, counts))
            sentences.append(f"As an exception, weak labels {verb} at {where} gold labels.")
    if helps.empty and last_helped:
        sentences.append("No gain is clear of noise, though: add seeds before you rely on this.")
    if points.n_weak.nunique() > 1:
        sentences.append(_FLATTERY)
    return " ".join(sentences)
