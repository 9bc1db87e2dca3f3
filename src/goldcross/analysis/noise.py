"""How much AUC each kind of label noise costs, in steps from the true labels to the labeler's."""

from collections.abc import Iterator, Mapping
from itertools import pairwise

import pandas as pd

from goldcross.analysis.estimates import REGIMES, CellAUCs, Point
from goldcross.analysis.frames import ARM, STUDENT, Arm, arms
from goldcross.base.records import Row

COLUMNS = ["n_weak", "regime", "points", "auc", "against", "step", "low", "high", "projects"]
# Each of these controls adds one kind of noise to the one before. `none` is the labeler itself.
STEPS = ("oracle", "projected", "random", "classwise", "none")
# These controls flip the labels of the task itself. Each is compared with the labeler directly.
_ENTRYWISE = ("entrywise", "entrywise-projected")


def controls_of(arm: Arm, study: CellAUCs) -> dict[str, CellAUCs]:
    """By control, the cells with weak labels that can be compared with this arm."""
    # Some controls do not depend on the labeler or the projection, and leave those columns empty.
    comparable = study.with_weak.where(
        **{key: arm[key] for key in (*STUDENT, "method", "filter")},
        labeler=[arm["labeler"], ""],
        projection=[arm["projection"], ""],
    )
    names = (*STEPS, *_ENTRYWISE)
    return {name: cells for name in names if (cells := comparable.where(control=name))}


def gold_only_cells(arm: Arm, study: CellAUCs) -> CellAUCs:
    return study.where(**{key: arm[key] for key in STUDENT}, n_weak=0)


def shared_values(controls: Mapping[str, CellAUCs], column: str) -> list[int]:
    """The values of this column that every control was run with."""
    return sorted(set.intersection(*(set(each.cells[column]) for each in controls.values())))


def noise_costs(study: CellAUCs, coarse: list[tuple[str, str]]) -> Iterator[Row]:
    """A row for each arm that has controls, and each weak count, regime and control.

    `coarse` holds the data set and the name of each labeler that answers a coarser question than
    the task, so that its answers must be projected onto the classes.
    """
    labeler_arms = (arm | {"control": "none"} for arm, _ in arms(study.cells) if arm["projection"])
    for values in dict.fromkeys(tuple(arm.values()) for arm in labeler_arms):
        arm = dict(zip(ARM, values, strict=True))
        controls = controls_of(arm, study)
        if len(controls) < 2:
            continue
        projects = any((arm["dataset"], arm["labeler"]) == (data, name) for data, name in coarse)
        regimes = _labeler_regimes(gold_only_cells(arm, study), controls.get("none"))
        for n_weak in sorted(set(study.with_weak.cells.n_weak)):
            at_count = {name: each.where(n_weak=n_weak) for name, each in controls.items()}
            at_count = {name: each for name, each in at_count.items() if each}
            if len(at_count) > 1:
                for row in _step_rows(at_count, n_weak, regimes):
                    yield {**arm, "projects": projects, **row}


def _labeler_regimes(gold_only: CellAUCs, labeler: CellAUCs | None) -> dict[Point, str]:
    if not labeler:
        return {}
    return CellAUCs(pd.concat([gold_only.cells, labeler.cells]), labeler.noise).regime_by_point()


def _step_rows(
    controls: Mapping[str, CellAUCs], n_weak: int, regimes: Mapping[Point, str]
) -> Iterator[Row]:
    """A row for each regime and control, on the gold counts and seeds that all controls share."""
    gold_counts, seeds = shared_values(controls, "n_gold"), shared_values(controls, "seed")
    baseline_of = {later: earlier for earlier, later in pairwise(s for s in STEPS if s in controls)}
    if "none" in controls:
        baseline_of |= dict.fromkeys(_ENTRYWISE, "none")
    for regime in REGIMES:
        counts = [gold for gold in gold_counts if regimes.get((gold, n_weak), "") == regime]
        shared = {name: each.where(n_gold=counts, seed=seeds) for name, each in controls.items()}
        if not all(shared.values()):
            continue
        for name, cells in shared.items():
            row: Row = {"control": name, "n_weak": n_weak, "regime": regime, "points": len(counts)}
            row["auc"] = cells.mean().mean
            if name in baseline_of and (change := cells.minus(shared[baseline_of[name]])):
                step = change.mean()
                row |= {"against": baseline_of[name], "step": step.mean}
                row["low"], row["high"] = step.bounds
            yield row
