"""The tables of a finished analysis, from which every figure and page of the report is made."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from goldcross.analysis.frames import read_frame
from goldcross.analysis.unfinished import read_cells
from goldcross.base.files import Location
from goldcross.report import PAPER_CSVS, READABLE_TABLES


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

    @classmethod
    def load(cls, tables: Location, departures: list[str] | None = None) -> Results:
        """Read the folder `tables`. `departures` is None unless it is compared with the paper."""

        def read(name: str) -> pd.DataFrame:
            return read_frame(Path(tables, f"{name}.csv"))

        return cls(
            *read_cells(tables),
            **{name: read(name) for name in (*READABLE_TABLES, "confusion")},
            backtest_draws=read("backtest-draws"),
            paper={} if departures is None else {name: read(name) for name in PAPER_CSVS},
            departures=departures or [],
        )
