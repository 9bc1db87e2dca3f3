"""Draw the figures, as PDF and as PNG."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.report.specs import Comparisons
from goldcross.stages._grid import Grid

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


@dataclass(frozen=True)
class Spec:
    comparisons: Comparisons


def plan_figures(planner: Planner, grid: Grid) -> Output:
    return planner.add("", Spec(grid.comparisons))


def run(job: Job, spec: Spec, *, cells: Path) -> None:
    from goldcross.report.figures import write_figures
    from goldcross.report.results import Results

    write_figures(Results.load_for_page(cells.parent, spec.comparisons), job.output)
