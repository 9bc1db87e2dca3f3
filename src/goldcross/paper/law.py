"""Test the paper's central claim on many labelers.

The claim is that the crossover falls where the gold-only AUC reaches the labeler's quality. Each
measure of quality predicts a crossover, and the claim holds if that is within a factor of 2.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from goldcross.analysis.estimates import CellAUCs, Estimate
from goldcross.analysis.frames import ARM, STUDENT, Arm, arms, even_grid, select
from goldcross.base.records import Row
from goldcross.core.crossover import locate
from goldcross.core.gains import Gains
from goldcross.paper.statistics import Censored, Finding

FACTOR = 2
# The labeler's accuracy on its own question, its AUC on the task, and the AUC of a student that
# was trained on its labels alone. The first is the paper's rule.
QUALITIES = ("accuracy", "auc", "student")
REAL, CONTROL, ALL = "real", "classwise control", "all labelers"
_VERDICTS = {"reproduced": "holds", "not reproduced": "fails", "inconclusive": "inconclusive"}

LABELER_COLUMNS = [
    *(*ARM, "family", "n_weak", "quality", "value", "first_gold", "last_gold"),
    *("measured", "measured_low", "measured_high", "predicted", "predicted_low", "predicted_high"),
    *("ratio", "ratio_low", "ratio_high", "verdict", "regret"),
]
SUMMARY_COLUMNS = [
    *(*STUDENT, "family", "quality", "labelers", "informative", "holds", "fails"),
    *("ratio", "factor", "factor_low", "factor_high", "verdict", "regret"),
]


@dataclass(frozen=True)
class Labelers:
    """The table `labelers`, with draws of its rows' values from their sampling distributions."""

    table: pd.DataFrame
    draws: Mapping[str, np.ndarray]  # By column, (rows, DRAWS).
    families: Mapping[str, str]  # By the name of each graded labeler.

    def estimate(self, arm: Arm, column: str) -> Estimate:
        (row,) = select(self.table, arm).index
        return Estimate(self.table[column][row], self.draws[column][row])

    def family(self, arm: Arm) -> str:
        return CONTROL if arm["control"] == "classwise" else self.families.get(arm["labeler"], REAL)


def merge_arms(study: CellAUCs, controls: list[str]) -> Iterator[tuple[Arm, CellAUCs]]:
    """The arms that the claim is about: unfiltered weak labels, merged with the gold ones."""
    for arm, cells in arms(study.cells):
        aucs = CellAUCs(cells, study.noise)
        is_plain = (arm["method"], arm["filter"]) == ("merge", "none")
        if is_plain and arm["control"] in controls and aucs.over_gold_only():
            yield arm, aucs


def predictions(study: CellAUCs, labelers: Labelers) -> pd.DataFrame:
    """A row for each arm and measure of quality, at the arm's largest weak count."""
    rows = []
    for arm, aucs in merge_arms(study, ["none", "classwise"]):
        n_weak = int(even_grid(aucs.cells).query("n_gold > 0").n_weak.max())
        gains = aucs.where(n_weak=[0, n_weak]).gains()
        assert gains
        curve = gains.curve(n_weak)
        gold_only = [aucs.where(n_weak=0, n_gold=count).mean() for count in curve.n_gold]
        qualities = {
            "accuracy": labelers.estimate(arm, "accuracy"),
            "auc": labelers.estimate(arm, "task_auc"),
        }
        if weak_only := aucs.where(n_gold=0, n_weak=n_weak):
            qualities["student"] = weak_only.mean()
        common = {**arm, "family": labelers.family(arm), "n_weak": n_weak}
        rows += [
            {**common, "quality": name, **_prediction(curve, gold_only, quality)}
            for name, quality in qualities.items()
        ]
    return pd.DataFrame(rows, columns=LABELER_COLUMNS)


def _prediction(curve: Gains, gold_only: list[Estimate], quality: Estimate) -> Row:
    """A crossover outside the grid is 0 or infinity."""
    leads = [quality - auc for auc in gold_only]
    means, draws = np.array([own.mean for own in leads]), np.transpose([own.draws for own in leads])
    predicted = Gains(curve.n_gold, curve.n_weak, means, draws)
    first, last = curve.n_gold[[0, -1]].tolist()
    row: Row = {"value": quality.mean, "first_gold": first, "last_gold": last}
    counts = []
    for name, found in {"measured": locate(curve), "predicted": locate(predicted)}.items():
        counts.append(found.count)
        row |= {name: counts[-1], f"{name}_low": found.low, f"{name}_high": found.high}
    # The AUC that is lost by merging exactly where the claim says that it helps.
    row["regret"] = float(np.where(means > 0, -curve.mean, curve.mean).clip(0).mean())
    if counts[0] == counts[1] and not first <= counts[0] <= last:
        return row | {"verdict": "outside the grid"}
    ratio = Censored.log_crossover(curve).minus_mean_of([Censored.log_crossover(predicted)])
    found_ratio = ratio.finding().exp()
    # The grid's end stands in for a crossover beyond it, which can only understate the miss.
    measured, expected = np.clip(counts, first, last)
    return row | {
        "ratio": measured / expected,
        "ratio_low": found_ratio.low,
        "ratio_high": found_ratio.high,
        "verdict": _VERDICTS[found_ratio.verdict(1 / FACTOR, FACTOR)],
    }


def summary(table: pd.DataFrame) -> pd.DataFrame:
    """From the table of `predictions`, a row for each student, family and measure of quality."""
    together = table[table.family != CONTROL].assign(family=ALL)
    keys = [*STUDENT, "family", "quality"]
    rows = [
        dict(zip(keys, values, strict=True)) | _family_row(own)
        for values, own in pd.concat([together, table]).groupby(keys, sort=False)
    ]
    frame = pd.DataFrame(rows, columns=SUMMARY_COLUMNS)
    return frame.iloc[frame.groupby(STUDENT, sort=False).ngroup().argsort(kind="stable")]


def _family_row(labelers: pd.DataFrame) -> Row:
    """The factor is the median of how far the two crossovers are apart, in either direction.

    Its interval takes each labeler's own interval at its nearest and at its farthest, so it is
    wider than a 90% interval needs to be. Noise alone then cannot make the claim fail.
    """
    informative = labelers.dropna(subset="ratio")
    row: Row = {
        "labelers": len(labelers),
        "informative": len(informative),
        **{name: int((labelers.verdict == name).sum()) for name in ("holds", "fails")},
        "regret": labelers.regret.mean(),
    }
    if informative.empty:
        return row | {"verdict": "outside the grid"}
    ratio, low, high = informative[["ratio", "ratio_low", "ratio_high"]].to_numpy(float).T
    with np.errstate(divide="ignore"):
        distances = (
            np.maximum(ratio, 1 / ratio),
            np.maximum(low, 1 / high),
            np.maximum(high, 1 / low),
        )
    middle, nearest, farthest = distances
    # Where both crossovers are beyond the same end of the grid, they may be equal.
    nearest = np.pad(nearest, (0, len(labelers) - len(informative)))
    factor = Finding(*(float(np.median(own.clip(1))) for own in (middle, nearest, farthest)))
    return row | {
        "ratio": float(np.exp(np.median(np.log(ratio)))),
        "factor": factor.value,
        "factor_low": factor.low,
        "factor_high": factor.high,
        "verdict": _VERDICTS[factor.verdict(0, FACTOR)],
    }
