"""Replay the picks of `goldcross next` on a data set's gold labels, for `draw: active`."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.fingerprints import fingerprint
from goldcross.data.dataset import Dataset
from goldcross.data.draw import ACTIVE
from goldcross.jobs.demand import head_demand
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job, once
from goldcross.stages.head import HeadSpec, head_fingerprint, plan_head_sources, read_head_inputs
from goldcross.stages.labels import data_fingerprints, plan_labels
from goldcross.training.settings import Cell

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData


VERSION = 1


@dataclass(frozen=True)
class Spec:
    head: HeadSpec
    seed: int
    count: int


def plan_cell_labels(planner: Planner, cell: Cell) -> Output:
    """The data set that the cell draws its gold images from."""
    data = planner.datasets[cell.dataset]
    if cell.draw != ACTIVE:
        return plan_labels(planner, data)
    # One job serves all of a seed's gold counts, since a larger draw only adds picks.
    counts = [
        count
        for experiment in planner.study.experiments.values()
        if ACTIVE in experiment.draw and data.name in (experiment.dataset or [data.name])
        for count in experiment.gold
        if count != "all"
    ]
    has_a_choice = cell.n_gold not in (0, "all")
    return _plan_picks(planner, data, cell.seed, max(counts) if has_a_choice else 0)


def seen_by(planner: Planner, cell: Cell, *, validation: bool) -> str:
    """A fingerprint of the images and gold labels that the cell reads."""
    data = planner.datasets[cell.dataset]
    fingerprints = data_fingerprints(planner, data)
    seen = fingerprints.seen_by(cell, validation=validation)
    if cell.draw != ACTIVE:
        return seen
    decides_picks = fingerprints.true_labels, fingerprints.groups, head_fingerprint(planner, data)
    return fingerprint(seen, *decides_picks, planner.code["picks"])


@once
def _plan_picks(planner: Planner, data: StudyData, seed: int, count: int) -> Output:
    head, inputs = plan_head_sources(planner, data)
    inputs["labels"] = plan_labels(planner, data)
    demand = head_demand(data.count, count)
    return planner.add(f"{data.name}-{seed}-#", Spec(head, seed, count), inputs, demand=demand)


def run(job: Job, spec: Spec, *, labels: Path, scores: list[Path], embeddings: list[Path]) -> None:
    import scipy.linalg  # noqa: F401  # The limit below reaches only libraries that are loaded.
    from threadpoolctl import threadpool_limits

    from goldcross.decision.picking import with_pick_order

    # The number of threads changes the rounding, which can change a pick and all that follow it.
    threadpool_limits(1)
    inputs = read_head_inputs(spec.head, Dataset.load(labels), scores, embeddings)
    with_pick_order(inputs, spec.seed, spec.count).save(job.output)
