"""Put the paper's figures beside the measured ones, and test its claims."""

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
    departures: list[str]


def plan_compare(planner: Planner, grid: Grid) -> None:
    if (departures := grid.comparisons.departures) is not None:
        planner.add("", Spec(departures))


def run(
    job: Job, spec: Spec, *, cells: Path, resamples: Path, labelers: Path, filters: Path
) -> None:
    from goldcross.analysis.frames import read_frame
    from goldcross.analysis.unfinished import read_cells
    from goldcross.paper.compare import compare_with_paper

    tables = compare_with_paper(
        read_cells(cells.parent)[0],
        read_arrays(resamples)["noise"],
        read_frame(labelers),
        read_frame(filters),
        spec.departures,
    )
    save_tables(job, tables)
