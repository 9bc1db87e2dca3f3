"""Gather the cells into one table, and refuse any that is stale."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.errors import StudyError, listing
from goldcross.base.files import read_json
from goldcross.base.fingerprints import canonical, fingerprint
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.stages._datasets import load_datasets, plan_all_labels
from goldcross.stages._grid import Grid, cell_job, save_tables
from goldcross.training.settings import Cell

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


@dataclass(frozen=True)
class Spec:
    datasets: list[str]
    files: list[str]  # Each cell's metrics. A batch of frozen cells does not list them as outputs.
    cells: list[str]  # A fingerprint of each cell's spec.
    experiments: list[list[str]]  # Those that each cell belongs to.
    missing: list[Cell]


def plan_collect(planner: Planner, grid: Grid, batches: list[Output]) -> Output:
    cells = list(map(cell_job, grid.cells))
    spec = Spec(
        grid.datasets,
        files=[str(cell.metrics_file(planner.results)) for cell in grid.cells],
        cells=[fingerprint(planner[cell].spec) for cell in cells],
        experiments=[planner[cell].experiments for cell in cells],
        missing=grid.missing,
    )
    inputs = {
        "metrics": [cell for cell in cells if cell.rule == "train"],
        "batches": batches,
        "labels": plan_all_labels(planner, grid.datasets),
    }
    return planner.add("", spec, inputs)


def run(job: Job, spec: Spec, *, labels: list[Path]) -> None:
    from goldcross.analysis.collect import collect_tables

    metrics = list(map(Path, spec.files))
    stale = [
        path
        for path, expected in zip(metrics, spec.cells, strict=True)
        if fingerprint(canonical(read_json(path)["spec"])) != expected
    ]
    if stale:
        raise StudyError(
            f"These cells were trained on other settings, data or code: {listing(stale)}. "
            "Delete them, and run again."
        )
    datasets = load_datasets(spec.datasets, labels)
    save_tables(job, collect_tables(metrics, spec.experiments, spec.missing, datasets))
