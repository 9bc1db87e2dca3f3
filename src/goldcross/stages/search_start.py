"""Say at which gold count `goldcross search` should start on one curve of gains."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.files import write_arrays
from goldcross.data.draw import Count, without_picks
from goldcross.jobs.stage import Job
from goldcross.labeling.methods import WITHOUT_A_STUDENT
from goldcross.stages._case import CaseSpec, load_case, plan_case
from goldcross.training.settings import Cell

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


@dataclass(frozen=True)
class Spec:
    case: CaseSpec
    curve: Cell  # An arm at one weak count. Its gold count and its seed are blank.
    gold_counts: list[Count]
    seeds: list[list[int]]  # For each gold count, the seeds that the grid has.


def plan_search_starts(planner: Planner, cells: Iterable[Cell]) -> None:
    curves: dict[Cell, dict[Count, list[int]]] = defaultdict(lambda: defaultdict(list))
    for cell in sorted(cells, key=lambda cell: cell.seed):
        is_reference = cell.has_control or cell.method in WITHOUT_A_STUDENT
        is_graded = cell.labeler in planner.study.graded_labelers
        if cell.n_gold and cell.n_weak and not (is_reference or is_graded):
            curves[replace(cell, n_gold=0, seed=0)][cell.n_gold].append(cell.seed)
    for curve, seeds in curves.items():
        data, name = planner.datasets[curve.dataset], str(curve.labeler)
        rule = replace(planner.labeler(data, name).rule, projection=str(curve.projection))
        case, inputs = plan_case(planner, data, curve.student, [(name, rule)])
        spec = Spec(case, curve, list(seeds), list(seeds.values()))
        planner.add(f"{data.name}-{name}-#", spec, inputs)


def run(
    job: Job, spec: Spec, *, labels: Path, features: Path, scores: list[Path], vectors: list[Path]
) -> None:
    from goldcross.decision.search_start import search_start

    case = load_case(spec.case, labels, features, scores, vectors)
    draw = without_picks(spec.curve.draw)
    start, counts = search_start(case, spec.gold_counts, spec.curve.n_weak, draw)
    test_groups = case.dataset.group[case.dataset.labelled_in("test")]
    write_arrays(job.output, start=start, counts=counts, test_groups=test_groups)
