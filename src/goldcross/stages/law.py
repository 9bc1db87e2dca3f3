"""Test whether the crossover falls where the gold-only AUC reaches the labeler's quality."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.files import read_arrays
from goldcross.jobs.stage import Job
from goldcross.stages._grid import Grid, save_tables

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


@dataclass(frozen=True)
class Spec:
    families: dict[str, str]  # Of each graded labeler.


def plan_law(planner: Planner, grid: Grid) -> None:
    if grid.comparisons.law:
        graded = {own.name: own.grade.family for own in grid.labelers(planner) if own.grade}
        planner.add("", Spec(graded))


def run(job: Job, spec: Spec, *, cells: Path, resamples: Path, labelers: Path, draws: Path) -> None:
    from goldcross.analysis.estimates import CellAUCs
    from goldcross.analysis.frames import read_frame
    from goldcross.analysis.unfinished import read_cells
    from goldcross.paper import harm, law

    finished = read_cells(cells.parent)[0].reset_index(drop=True)
    study = CellAUCs(finished, read_arrays(resamples)["noise"])
    known = law.Labelers(read_frame(labelers), read_arrays(draws), spec.families)
    predictions = law.predictions(study, known)
    tables = {"law": law.summary(predictions), "law-labelers": predictions}
    save_tables(
        job, tables | {"law-harm": harm.harm(study, known), "law-methods": harm.methods(study)}
    )
