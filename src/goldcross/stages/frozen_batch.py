"""Fit many cells of the recipe `frozen` in one job, as starting a job takes longer than a cell.

The cells' files are not this job's outputs, or Snakemake would delete the finished ones whenever
the job starts again. Its output is a receipt, and it fits only the cells that are not finished.
"""

from collections import defaultdict
from dataclasses import dataclass
from itertools import batched
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import TypeAdapter

from goldcross.base.files import write_text
from goldcross.base.logs import progress
from goldcross.jobs.demand import frozen_demand
from goldcross.jobs.graph import Input, Output
from goldcross.jobs.spare import holds_result
from goldcross.jobs.stage import Job
from goldcross.stages import frozen
from goldcross.stages.picks import plan_cell_labels
from goldcross.training.settings import Cell

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


DEPENDS_ON_CODE = False  # Its cells' specs identify their code.
_CELLS_PER_JOB = 500


@dataclass(frozen=True)
class Member:
    metrics: str  # The path of the cell's metrics file.
    spec: str  # The cell's own spec, as JSON.
    # The positions of its inputs in the job's input `others`.
    scores: int | None
    vectors: int | None


@dataclass(frozen=True)
class Spec:
    cells: list[Member]


def plan_frozen_batches(planner: Planner, cells: list[Cell]) -> list[Output]:
    """A job has cells of one labels file and student, with each labeler's side by side."""
    by_student = defaultdict(list)
    for cell in sorted(cells, key=lambda cell: (cell.seed, cell.labeler or "")):
        by_student[plan_cell_labels(planner, cell), cell.student].append(cell)
    return [
        _plan_batch(planner, part)
        for own in by_student.values()
        for part in batched(own, _CELLS_PER_JOB, strict=False)
    ]


def _plan_batch(planner: Planner, cells: tuple[Cell, ...]) -> Output:
    jobs, others = [planner[Output("frozen", cell.folder)] for cell in cells], dict[Output, int]()

    def position(source: Input | None) -> int | None:
        return others.setdefault(source, len(others)) if isinstance(source, Output) else None

    members = [
        Member(
            str(cell.metrics_file(planner.results)),
            job.spec,
            position(job.inputs.get("scores")),
            position(job.inputs.get("vectors")),
        )
        for cell, job in zip(cells, jobs, strict=True)
    ]
    shared = {
        name: own for name, own in jobs[0].inputs.items() if name not in ("scores", "vectors")
    }
    data = planner.datasets[cells[0].dataset]
    demand = frozen_demand(data.count, list(map(data.training_count, cells)))
    size = sum(job.size for job in jobs)
    inputs = {**shared, "others": list(others)}
    return planner.add(
        f"{data.name}-#", Spec(members), inputs, by_content=True, size=size, demand=demand
    )


def read_members(spec_json: str) -> list[Member]:
    return TypeAdapter(Spec).validate_json(spec_json).cells


def unfinished(members: list[Member]) -> list[Member]:
    return [own for own in members if not holds_result(Path(own.metrics), own.spec)]


def run(
    job: Job,
    spec: Spec,
    *,
    labels: Path,
    pixels: Path,
    features: Path,
    others: list[Path],
    weights: Path | None = None,
) -> None:
    student, cell_spec = (
        frozen.FrozenStudent(labels, pixels, features, weights),
        TypeAdapter(frozen.Spec),
    )
    due = unfinished(spec.cells)
    for cell in progress(due, len(due), "Cells"):
        scores, vectors = (None if n is None else others[n] for n in (cell.scores, cell.vectors))
        student.fit(
            cell_spec.validate_json(cell.spec), cell.spec, Path(cell.metrics), scores, vectors
        )
    write_text(job.output, f"{len(spec.cells)} cells are finished.\n")
