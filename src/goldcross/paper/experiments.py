"""Look up the results of a finished study by the names of the paper's experiments."""

from dataclasses import dataclass

import pandas as pd

from goldcross.analysis.estimates import CellAUCs
from goldcross.analysis.frames import select
from goldcross.paper.published import MOST_WEAK


@dataclass(frozen=True)
class Experiments:
    aucs: CellAUCs
    labelers: pd.DataFrame
    filters: pd.DataFrame

    def experiment(self, name: str, control: str = "none") -> CellAUCs:
        """Its cells under one control, and its gold-only cells. Empty if it was not run."""
        cells = self.aucs.cells
        members = cells.loc[[name in names.split("|") for names in cells.experiments]]
        return CellAUCs(members, self.aucs.noise).where(control=[control, ""])

    def as_published(self, name: str) -> CellAUCs:
        """An experiment's cells, up to the largest weak count that the paper reports on.

        More weak labels do more harm, so larger counts would not be a fair comparison.
        """
        aucs = self.experiment(name)
        return CellAUCs(aucs.cells[aucs.cells.n_weak <= MOST_WEAK], aucs.noise)

    def networks(self, name: str) -> dict[str, CellAUCs]:
        """An experiment's cells by architecture. If two students share one, the first counts."""
        aucs = self.experiment(name)
        students = reversed(aucs.cells.student.unique().tolist())
        first_student = {network_of(student): student for student in students}
        return {network: aucs.where(student=student) for network, student in first_student.items()}


def network_of(student: str) -> str:
    """The timm architecture without the tag of its weights: `resnet50` for `resnet50.a1_in1k`."""
    return student.partition(".")[0]


def labeler_row(table: pd.DataFrame, aucs: CellAUCs, **values: str) -> pd.Series | None:
    """The row of the table `labelers` or `filters` for the labeler that these cells used."""
    if not aucs.with_weak:
        return None
    labeler = aucs.with_weak.cells.iloc[0][["dataset", "labeler", "projection"]].to_dict()
    rows = select(table, labeler | values)
    return rows.iloc[0] if len(rows) else None
