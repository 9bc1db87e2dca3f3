"""The back-test: compare replayed decisions with what the students then did on the test split.

A draw is one sample of gold and weak images. `decide` is replayed on the draw's gold labels alone,
and its advice is scored against both trained students and linear heads.
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from goldcross.analysis.frames import ARM, POINT, STUDENT
from goldcross.base.records import Row
from goldcross.core.gains import NEGLIGIBLE_GAIN
from goldcross.core.verdicts import GOLD_ONLY, UNDECIDED

# The rules for deciding whether to merge. A rule's regret is the AUC that following it loses.
RULES = ["goldcross", "paper", "paper_fitted", "always_merge", "never_merge"]
_DRAW = [*(key for key in ARM if key not in ("control", "method")), *POINT, "seed"]
_AUCS = ["gold_only_auc", "merged_auc", "picked_auc"]
_DRAW_COLUMNS = [
    *("students", *_DRAW, "p_helps", "gain", "gold_only_auc", "merged_auc", "picked", "picked_auc"),
    *("forecasts", "covered", *(f"regret_{rule}" for rule in RULES), "verdict"),
]
_SUMMARY_COLUMNS = [
    *("students", "dataset", "labeler", "gold", "draws", "decisive", "wrong", "decisive_if_clear"),
    *(*(f"regret_{rule}" for rule in RULES), "covered", "picks", "pick_gain"),
]


def scored_draws(replays: Iterable[pd.DataFrame], cells: pd.DataFrame) -> pd.DataFrame:
    """A row for each draw and kind of student, with its real gain and the regret of each rule."""
    if not (parts := [replay for replay in replays if len(replay)]):
        return pd.DataFrame(columns=_DRAW_COLUMNS)
    rows = pd.concat(parts)
    trained = _with_trained_aucs(rows[rows.students == "trained"].drop(columns=_AUCS), cells)
    rows = pd.concat([trained, rows[rows.students == "linear"].assign(recipe="")])
    # The column `at` is the gold count that a row forecasts. The decision is the row at its own.
    draws = rows[rows["at"] == rows.n_gold].reset_index(drop=True)
    draws = draws.merge(_coverage(rows, draws), "left").fillna({"forecasts": 0, "covered": 0})
    draws["gain"] = draws.merged_auc - draws.gold_only_auc
    # The paper's rule merges while the gold-only AUC is below the labeler's accuracy.
    draws["margin"] = draws.cv_gold_only_auc - draws.cv_accuracy
    choices = [draws.p_helps >= 0.5, draws.margin < 0, _papers_rule_fitted(draws), True, False]
    for rule, merges in zip(RULES, choices, strict=True):
        draws[f"regret_{rule}"] = _regret(draws.gain, merges)
    return draws[_DRAW_COLUMNS]


def summary(draws: pd.DataFrame) -> pd.DataFrame:
    """For each kind of student: a row for all draws, each gold count, and each labeler."""
    rows = []
    for students, of_kind in draws.groupby("students", sort=False):
        overall: Row = {"students": students, "dataset": "all", "labeler": "all", "gold": "all"}
        rows.append(overall | _statistics(of_kind))
        for n_gold, part in of_kind.groupby("n_gold"):
            rows.append(overall | {"gold": n_gold} | _statistics(part))
        for (dataset, labeler), part in of_kind.groupby(["dataset", "labeler"]):
            rows.append(overall | {"dataset": dataset, "labeler": labeler} | _statistics(part))
    return pd.DataFrame(rows, columns=_SUMMARY_COLUMNS)


def _statistics(draws: pd.DataFrame) -> Row:
    decisive = draws.verdict != UNDECIDED
    pick_gain = draws.picked_auc - draws[["gold_only_auc", "merged_auc"]].max(axis=1)
    return {
        "draws": len(draws),
        "decisive": decisive.mean(),
        "wrong": (draws.regret_goldcross[decisive] > NEGLIGIBLE_GAIN).mean(),
        "decisive_if_clear": decisive[draws.gain.abs() > NEGLIGIBLE_GAIN].mean(),
        **draws.filter(like="regret_").mean(),
        "covered": draws.covered.sum() / (draws.forecasts.sum() or np.nan),
        "picks": pick_gain.count(),
        "pick_gain": pick_gain.mean(),
    }


def _with_trained_aucs(rows: pd.DataFrame, cells: pd.DataFrame) -> pd.DataFrame:
    """Add the AUCs of the cells. This drops untrained draws, and repeats a draw for each recipe."""
    gold_only = cells[cells.n_weak == 0][[*STUDENT, "n_gold", "seed", "auc"]]
    mixed = cells[cells.control == "none"][[*_DRAW, "method", "auc"]]
    merged = mixed[mixed.method == "merge"].drop(columns="method")
    rows = rows.merge(merged.rename(columns={"auc": "merged_auc"}))
    rows = rows.merge(gold_only.rename(columns={"auc": "gold_only_auc"}))
    rows = rows.merge(mixed.rename(columns={"method": "picked", "auc": "picked_auc"}), "left")
    return rows.assign(
        picked_auc=rows.picked_auc.mask(rows.picked == GOLD_ONLY, rows.gold_only_auc)
    )


def _coverage(rows: pd.DataFrame, draws: pd.DataFrame) -> pd.DataFrame:
    """For each draw: how many AUCs it forecast, and how many of them fell inside their interval."""
    keys = ["students", *_DRAW]
    outcomes = draws[[*keys, "gold_only_auc", "merged_auc"]].rename(columns={"n_gold": "at"})
    forecasts = rows[rows["at"] > rows.n_gold].drop(columns=_AUCS).merge(outcomes)
    inside = (
        forecasts[f"{name}_auc"].between(forecasts[f"{name}_low"], forecasts[f"{name}_high"])
        for name in ("gold_only", "merged")
    )
    counted = forecasts[keys].assign(forecasts=2, covered=sum(each.astype(int) for each in inside))
    return counted.groupby(keys, as_index=False).sum()


def _papers_rule_fitted(draws: pd.DataFrame) -> pd.Series:
    """Whether the paper's rule merges, if its threshold is tuned on the other data sets.

    A study with one data set tunes the threshold on that data set.
    """
    merges = pd.Series(False, draws.index)
    thresholds = np.linspace(-1, 1, 201)
    for (students, dataset), held_out in draws.groupby(["students", "dataset"]):
        others = draws[(draws.students == students) & (draws.dataset != dataset)]
        tuning = others if len(others) else held_out
        regrets = [_regret(tuning.gain, tuning.margin < cut).sum() for cut in thresholds]
        merges[held_out.index] = held_out.margin < thresholds[np.argmin(regrets)]
    return merges


def _regret(gain: pd.Series, merges: pd.Series | bool) -> np.ndarray:
    return np.maximum(np.where(merges, -gain, gain), 0)
