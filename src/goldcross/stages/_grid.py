"""What the stages after the cells are told about a grid."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.report.specs import Comparisons
from goldcross.training.settings import FROZEN, Cell

if TYPE_CHECKING:
    import pandas as pd

    from goldcross.jobs.planner import Planner
    from goldcross.study.labelers import StudyLabeler


@dataclass(frozen=True)
class Grid:
    cells: list[Cell]  # Those that are finished, or that this run trains.
    missing: list[Cell]  # The others, which only a partial report has.
    comparisons: Comparisons

    @property
    def datasets(self) -> list[str]:
        """Those with no cell here are left out, since they may not be prepared yet."""
        return sorted({cell.dataset for cell in self.cells})

    def labelers(self, planner: Planner) -> list[StudyLabeler]:
        used = dict.fromkeys((cell.dataset, cell.labeler) for cell in self.cells)
        return [planner.labeler(planner.datasets[data], name) for data, name in used if name]


def cell_job(cell: Cell) -> Output:
    return Output("frozen" if cell.recipe == FROZEN else "train", cell.folder)


def save_tables(job: Job, tables: Mapping[str, pd.DataFrame]) -> None:
    """Write each of the job's CSV outputs from the table that has its file's name."""
    from goldcross.analysis.frames import write_frame

    for path in job.outputs:
        if path.suffix == ".csv":
            write_frame(tables[path.stem], path)
