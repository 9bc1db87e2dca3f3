"""Write the tables as Markdown and as LaTeX."""

from dataclasses import dataclass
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


def plan_tables(planner: Planner, grid: Grid) -> Output:
    return planner.add("", Spec(grid.comparisons))


def run(job: Job, spec: Spec) -> None:
    from goldcross.report.results import Results
    from goldcross.report.tables import write_tables

    write_tables(Results.load(job.output.parent, spec.comparisons), job.outputs)
