"""How much weak labels cost past the crossover, and which methods remove that cost."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from goldcross.analysis.estimates import CellAUCs, Estimate
from goldcross.analysis.frames import ARM, STUDENT, Arm, arms
from goldcross.base.records import Row
from goldcross.paper.law import Labelers, merge_arms

HARM_COLUMNS = [*ARM, "family", "task_auc", "n_gold", "n_weak", "weak_share", "gain", "low", "high"]
METHOD_COLUMNS = [*STUDENT, "method", "regime", "points", "gain", "low", "high", "still_hurts"]

type _Point = tuple[str, str, int, int]  # The labeler, the projection, and the two counts.


def harm(study: CellAUCs, labelers: Labelers) -> pd.DataFrame:
    """The gain of `merge` by weak count, at the largest gold count that a student's arms have."""
    rows, largest = [], dict[tuple[str, ...], int]()
    found = [(arm, aucs.over_gold_only()) for arm, aucs in merge_arms(study, ["none"])]
    for arm, gains in found:
        student, count = _student_of(arm), gains.cells.n_gold.max()
        largest[student] = min(count, largest.get(student, count))
    for arm, gains in found:
        n_gold, quality = largest[_student_of(arm)], labelers.estimate(arm, "task_auc").mean
        for n_weak, cells in gains.where(n_gold=n_gold).cells.groupby("n_weak"):
            gain, used = CellAUCs(cells, gains.noise).mean(), cells.n_weak_used.mean()
            share = used / (used + cells.n_gold_used.mean())
            values = [labelers.family(arm), quality, n_gold, n_weak, share, gain.mean, *gain.bounds]
            rows.append([*arm.values(), *values])
    return pd.DataFrame(rows, columns=HARM_COLUMNS)


def _student_of(arm: Arm) -> tuple[str, ...]:
    return tuple(arm[key] for key in STUDENT)


def methods(study: CellAUCs) -> pd.DataFrame:
    """Each method's mean gain where `merge` helps, and where it hurts.

    The means are over the labelers and counts that every method of the student was run with.
    """
    rows = []
    for values, cells in study.where(control=["none", ""]).cells.groupby(STUDENT, sort=False):
        student = dict(zip(STUDENT, values, strict=True))
        rows += [student | row for row in _method_rows(CellAUCs(cells, study.noise))]
    return pd.DataFrame(rows, columns=METHOD_COLUMNS)


def _method_rows(student: CellAUCs) -> Iterator[Row]:
    by_method: dict[str, dict[_Point, tuple[Estimate, str]]] = {}
    for arm, cells in arms(student.cells):
        if arm["filter"] == "none" and (gains := CellAUCs(cells, student.noise).gains()):
            points = zip(gains.n_gold, gains.n_weak, strict=True)
            found = zip(
                map(Estimate, gains.mean, gains.draws.T, strict=True), gains.regimes, strict=True
            )
            by_method.setdefault(arm["method"], {}).update(
                zip(
                    ((arm["labeler"], arm["projection"], *own) for own in points),
                    found,
                    strict=True,
                )
            )
    if "merge" not in by_method or len(by_method) < 2:
        return
    shared = [point for point in by_method["merge"] if all(point in m for m in by_method.values())]
    for regime in ("helps", "hurts"):
        chosen = [point for point in shared if by_method["merge"][point][1] == regime]
        for method, by_point in by_method.items() if chosen else ():
            estimates, regimes = zip(*(by_point[point] for point in chosen), strict=True)
            draws = np.mean([own.draws for own in estimates], axis=0)
            gain = Estimate(float(np.mean([own.mean for own in estimates])), draws)
            values = [method, regime, len(chosen), gain.mean, *gain.bounds, regimes.count("hurts")]
            yield dict(zip(METHOD_COLUMNS[len(STUDENT) :], values, strict=True))
