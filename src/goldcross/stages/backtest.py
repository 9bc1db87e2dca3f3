"""Replay `decide` on the draws of one arm of a grid, to see how often it would have been right."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.data.draw import ACTIVE, Count
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.labeling.methods import USUAL_CANDIDATES
from goldcross.stages._case import CaseSpec, load_case, plan_case
from goldcross.training.settings import Cell

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


type Draw = tuple[Count, Count, int]  # The gold count, the weak count and the seed.
_ARM_COLUMNS = ("dataset", "student", "labeler", "draw", "filter", "projection")


@dataclass(frozen=True)
class Spec:
    case: CaseSpec
    arm: Cell  # Its counts, its seed and its recipe are blank.
    draws: list[Draw]


def plan_backtest(planner: Planner, cells: Iterable[Cell]) -> list[Output]:
    """A job for each arm of `merge`. Recipes share a job, as `decide` does not know the recipe."""
    if not (backtest := planner.study.backtest):
        return []
    draws: dict[Cell, list[Draw]] = defaultdict(list)
    for cell in cells:
        is_graded = cell.labeler in planner.study.graded_labelers
        can_be_replayed = cell.n_gold and cell.draw != ACTIVE and not is_graded
        if cell.method == "merge" and cell.control == "none" and can_be_replayed:
            arm = replace(cell, n_gold=0, n_weak=0, seed=0, recipe="")
            seeds = [cell.seed, *range(backtest.linear_seeds)]
            draws[arm] += [(cell.n_gold, cell.n_weak, seed) for seed in seeds]
    outputs = []
    for arm, own in draws.items():
        data, name = planner.datasets[arm.dataset], str(arm.labeler)
        rule = planner.labeler(data, name).rule
        rule = replace(rule, filter=arm.filter or "none", projection=str(arm.projection))
        case, inputs = plan_case(planner, data, arm.student, [(name, rule)], USUAL_CANDIDATES)
        spec = Spec(case, arm, list(dict.fromkeys(own)))
        outputs.append(planner.add(f"{data.name}-{name}-#", spec, inputs))
    return outputs


def run(
    job: Job, spec: Spec, *, labels: Path, features: Path, scores: list[Path], vectors: list[Path]
) -> None:
    import pandas as pd

    from goldcross.analysis.frames import write_frame
    from goldcross.decision.replay import replay_draws

    case = load_case(spec.case, labels, features, scores, vectors)
    arm = {column: getattr(spec.arm, column) for column in _ARM_COLUMNS}
    rows = [arm | row for row in replay_draws(case, spec.draws, spec.arm.draw)]
    # A CSV needs a header even where no draw could be replayed.
    write_frame(pd.DataFrame(rows or {"students": []}), job.output)
