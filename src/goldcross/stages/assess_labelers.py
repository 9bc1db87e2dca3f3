"""Score the labelers, and their filters, on the test split."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.analysis.specs import AssessedLabeler
from goldcross.base.files import read_arrays, write_arrays
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.stages._datasets import load_datasets, plan_all_labels
from goldcross.stages._grid import Grid, save_tables
from goldcross.stages.score import plan_scores

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


@dataclass(frozen=True)
class Spec:
    datasets: list[str]
    labelers: list[AssessedLabeler]


def plan_assess_labelers(planner: Planner, grid: Grid) -> Output:
    assessed, scores = [], []
    for labeler in grid.labelers(planner):
        names = labeler.data.name, labeler.name
        cells = [cell for cell in grid.cells if (cell.dataset, cell.labeler) == names]
        projections = list(dict.fromkeys(cell.projection for cell in cells if cell.projection))
        filters = list(dict.fromkeys(["none", *(cell.filter or "none" for cell in cells)]))
        assessed.append(AssessedLabeler(*names, labeler.rule, projections or ["map"], filters))
        scores.append(plan_scores(planner, labeler))
    inputs = {"labels": plan_all_labels(planner, grid.datasets), "scores": scores}
    return planner.add("", Spec(grid.datasets, assessed), inputs)


def run(job: Job, spec: Spec, *, labels: list[Path], scores: list[Path]) -> None:
    from goldcross.analysis.labelers import assess_labelers

    arrays = (list(read_arrays(path).values()) for path in scores)
    tables, draws = assess_labelers(spec.labelers, arrays, load_datasets(spec.datasets, labels))
    save_tables(job, tables)
    write_arrays(job.named_outputs["draws"], **draws)
