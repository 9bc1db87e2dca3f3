"""Find the gains, the crossovers, the effects of settings and the costs of noise."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.files import write_arrays
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.stages._datasets import load_datasets, plan_all_labels
from goldcross.stages._grid import Grid, save_tables
from goldcross.stages.backtest import plan_backtest

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


@dataclass(frozen=True)
class Spec:
    datasets: list[str]
    coarse: list[tuple[str, str]]  # The data set and name of each labeler that has `covers`.
    graded: list[str]


def plan_analyse(planner: Planner, grid: Grid) -> Output:
    coarse = [(own.data.name, own.name) for own in grid.labelers(planner) if own.rule.covers]
    replays = [] if grid.missing else plan_backtest(planner, grid.cells)
    inputs = {"labels": plan_all_labels(planner, grid.datasets), "replays": replays}
    return planner.add("", Spec(grid.datasets, coarse, list(planner.study.graded_labelers)), inputs)


def run(job: Job, spec: Spec, *, cells: Path, labels: list[Path], replays: list[Path]) -> None:
    from goldcross.analysis.frames import read_frame
    from goldcross.analysis.study import analyse_study
    from goldcross.analysis.unfinished import read_cells

    tables, noise = analyse_study(
        read_cells(cells.parent)[0],
        load_datasets(spec.datasets, labels),
        spec.coarse,
        list(map(read_frame, replays)),
        spec.graded,
    )
    save_tables(job, tables)
    write_arrays(job.named_outputs["resamples"], noise=noise)
