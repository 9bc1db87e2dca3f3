"""Score the replayed decisions against what students then did on the test split."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from goldcross.analysis.frames import ARM, STUDENT
from goldcross.core.gains import NEGLIGIBLE_GAIN
from goldcross.core.verdicts import GOLD_ONLY, SURE

RULES = ["goldcross", "paper", "paper_fitted", "always_merge", "never_merge"]
_DRAW = [*(key for key in ARM if key not in ("control", "method")), "n_gold", "n_weak", "seed"]
_AUCS = ["gold_only_auc", "merged_auc", "picked_auc"]
_DRAW_COLUMNS = [
    *("students", *_DRAW, "p_helps", "gain", "gold_only_auc", "merged_auc", "picked", "picked_auc"),
    *("forecasts", "covered", *(f"regret_{rule}" for rule in RULES)),
]
_SUMMARY_COLUMNS = [
    *("students", "dataset", "labeler", "gold", "draws", "decisive", "wrong", "decisive_if_clear"),
    *(*(f"regret_{rule}" for rule in RULES), "covered", "picks", "pick_gain"),
]


def scored_draws(replays: Iterable[pd.DataFrame], cells: pd.DataFrame) -> pd.DataFrame:
    """A row for each draw and kind of student."""
    if not (parts := [replay for replay in replays if len(replay)]):
        return pd.DataFrame(columns=_DRAW_COLUMNS)
    rows = pd.concat(parts)
    trained = _with_cells(rows[rows.students == "trained"].drop(columns=_AUCS), cells)
    rows = pd.concat([trained, rows[rows.students == "linear"].assign(recipe="")])
    draws = rows[rows["at"] == rows.n_gold].reset_index(drop=True)
    draws = draws.merge(_coverage(rows, draws), "left").fillna({"forecasts": 0, "covered": 0})
    draws["gain"] = draws.merged_auc - draws.gold_only_auc
    draws["lead"] = draws.cv_gold_only_auc - draws.cv_accuracy
    merges = [draws.p_helps >= 0.5, draws.lead < 0, _papers_rule_fitted(draws), True, False]
    for rule, merged in zip(RULES, merges, strict=True):
        draws[f"regret_{rule}"] = _regret(draws.gain, merged)
    return draws[_DRAW_COLUMNS]


def summary(draws: pd.DataFrame) -> pd.DataFrame:
    """For each kind of student: all draws, then by gold count, then by data set and labeler."""
    rows = []
    for students, own in draws.groupby("students", sort=False):
        whole = {"students": students, "dataset": "all", "labeler": "all", "gold": "all"}
        rows.append(whole | _summed(own))
        rows += [whole | {"gold": n} | _summed(part) for n, part in own.groupby("n_gold")]
        for (dataset, labeler), part in own.groupby(["dataset", "labeler"]):
            rows.append(whole | {"dataset": dataset, "labeler": labeler} | _summed(part))
    return pd.DataFrame(rows, columns=_SUMMARY_COLUMNS)


def _summed(draws: pd.DataFrame) -> dict[str, float]:
    decisive = np.maximum(draws.p_helps, 1 - draws.p_helps) >= SURE
    over_both = draws.picked_auc - draws[["gold_only_auc", "merged_auc"]].max(axis=1)
    return {
        "draws": len(draws),
        "decisive": decisive.mean(),
        "wrong": (draws.regret_goldcross[decisive] > NEGLIGIBLE_GAIN).mean(),
        "decisive_if_clear": decisive[draws.gain.abs() > NEGLIGIBLE_GAIN].mean(),
        **draws.filter(like="regret_").mean(),
        "covered": draws.covered.sum() / (draws.forecasts.sum() or np.nan),
        "picks": over_both.count(),
        "pick_gain": over_both.mean(),
    }


def _with_cells(rows: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """Only draws that were really trained are left, once for each recipe."""
    alone = cells[cells.n_weak == 0][[*STUDENT, "n_gold", "seed", "auc"]]
    mixed = cells[cells.control == "none"][[*_DRAW, "method", "auc"]]
    merged = mixed[mixed.method == "merge"].drop(columns="method")
    rows = rows.merge(merged.rename(columns={"auc": "merged_auc"}))
    rows = rows.merge(alone.rename(columns={"auc": "gold_only_auc"}))
    rows = rows.merge(mixed.rename(columns={"method": "picked", "auc": "picked_auc"}), "left")
    return rows.assign(
        picked_auc=rows.picked_auc.mask(rows.picked == GOLD_ONLY, rows.gold_only_auc)
    )


def _coverage(rows: pd.DataFrame, draws: pd.DataFrame) -> pd.DataFrame:
    """How many AUCs at larger gold counts each draw forecast, and how many it covered."""
    keys = ["students", *_DRAW]
    later = draws[[*keys, *_AUCS[:2]]].rename(columns={"n_gold": "at"})
    forecasts = rows[rows["at"] > rows.n_gold].drop(columns=_AUCS).merge(later)
    inside = (
        forecasts[f"{name}_auc"].between(forecasts[f"{name}_low"], forecasts[f"{name}_high"])
        for name in ("gold_only", "merged")
    )
    counted = forecasts[keys].assign(forecasts=2, covered=sum(each.astype(int) for each in inside))
    return counted.groupby(keys, as_index=False).sum()


def _papers_rule_fitted(draws: pd.DataFrame) -> pd.Series:
    """At the threshold with the least regret on the other data sets, or on the only one."""
    merges = pd.Series(False, draws.index)
    for (students, dataset), own in draws.groupby(["students", "dataset"]):
        others = draws[(draws.students == students) & (draws.dataset != dataset)]
        others = others if len(others) else own
        thresholds = np.linspace(-1, 1, 201)
        regrets = [_regret(others.gain, others.lead < cut).sum() for cut in thresholds]
        merges[own.index] = own.lead < thresholds[np.argmin(regrets)]
    return merges


def _regret(gain: pd.Series, merged: pd.Series | bool) -> np.ndarray:
    return np.maximum(np.where(merged, -gain, gain), 0)
