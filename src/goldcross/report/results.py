"""The tables of a finished analysis, from which every figure and page of the report is made."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from goldcross.analysis.frames import STUDENT, read_frame
from goldcross.analysis.unfinished import read_cells
from goldcross.base.files import Location
from goldcross.report import LAW_TABLES, PAPER_CSVS, READABLE_TABLES
from goldcross.report.specs import Comparisons


@dataclass(frozen=True)
class Results:
    """Each field from `gains` to `backtest_draws` holds the CSV table of the same name."""

    cells: pd.DataFrame  # A row for each cell of the complete arms.
    unfinished: pd.DataFrame  # The cells of the other arms. A missing cell's `auc` is NaN.
    gains: pd.DataFrame
    crossover: pd.DataFrame
    students: pd.DataFrame
    classes: pd.DataFrame
    effects: pd.DataFrame
    noise: pd.DataFrame
    labelers: pd.DataFrame
    filters: pd.DataFrame
    confusion: pd.DataFrame
    backtest: pd.DataFrame
    backtest_draws: pd.DataFrame
    paper: dict[str, pd.DataFrame]  # Empty unless the study is compared with the paper.
    departures: list[str]  # How the study differs from the paper's.
    law: dict[str, pd.DataFrame]  # Empty unless the study tests the paper's central claim.

    @classmethod
    def load(cls, tables: Location, comparisons: Comparisons) -> Results:
        """Read the folder `tables`."""
        departures = comparisons.departures

        def read(name: str) -> pd.DataFrame:
            return read_frame(Path(tables, f"{name}.csv"))

        return cls(
            *read_cells(tables),
            **{name: read(name) for name in (*READABLE_TABLES, "confusion")},
            backtest_draws=read("backtest-draws"),
            paper={} if departures is None else {name: read(name) for name in PAPER_CSVS},
            departures=departures or [],
            law={name: read(name) for name in LAW_TABLES if comparisons.law},
        )

    @classmethod
    def load_for_page(cls, tables: Location, comparisons: Comparisons) -> Results:
        """The test of the claim sums up its graded labelers, so they get no sections or figures."""
        whole = cls.load(tables, comparisons)
        if not comparisons.law:
            return whole
        kept = {
            name: table[~table.labeler.isin(comparisons.graded)]
            for name in ("cells", "unfinished", *READABLE_TABLES)
            if "labeler" in (table := getattr(whole, name))
        }
        for name in ("cells", "unfinished"):
            # Gold-only cells that were there only for graded labelers would look like an arm.
            cells = kept[name]
            kept[name] = cells[cells.groupby(STUDENT).n_weak.transform("max") > 0]
        return replace(whole, **kept)
