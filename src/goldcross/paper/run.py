"""A finished study, seen as the paper's experiments."""

from dataclasses import dataclass

import pandas as pd

from goldcross.analysis.estimates import Scores
from goldcross.analysis.frames import select
from goldcross.paper.published import MOST_WEAK


@dataclass(frozen=True)
class Run:
    scores: Scores
    labelers: pd.DataFrame
    filters: pd.DataFrame

    def experiment(self, name: str, control: str = "none") -> Scores:
        """Its cells under one control, with the gold-only ones. Empty if it was not run."""
        cells = self.scores.cells
        own = cells.loc[[name in names.split("|") for names in cells.experiments]]
        return Scores(own, self.scores.noise).where(control=[control, ""])

    def as_published(self, name: str) -> Scores:
        """Its cells with no more weak labels than the paper's figures have, since harm grows."""
        scores = self.experiment(name)
        return Scores(scores.cells[scores.cells.n_weak <= MOST_WEAK], scores.noise)

    def networks(self, name: str) -> dict[str, Scores]:
        """An experiment's cells by network. Of several weight tags, the first counts."""
        scores = self.experiment(name)
        firsts = {s.partition(".")[0]: s for s in reversed(scores.cells.student.unique().tolist())}
        return {network: scores.where(student=student) for network, student in firsts.items()}

    def assessed(self, table: pd.DataFrame, scores: Scores, **values: str) -> pd.Series | None:
        """The row of `labelers` or `filters` for the labeler of these cells."""
        if not scores.with_weak:
            return None
        arm = scores.with_weak.cells.iloc[0][["dataset", "labeler", "projection"]].to_dict()
        rows = select(table, arm | values)
        return rows.iloc[0] if len(rows) else None
