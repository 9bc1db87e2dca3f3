"""The tables of a finished analysis."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from goldcross.analysis.frames import read_frame
from goldcross.analysis.unfinished import read_cells
from goldcross.base.files import Location
from goldcross.report import PAPER_CSVS, READABLE_TABLES


@dataclass(frozen=True)
class Results:
    cells: pd.DataFrame  # Of the whole arms.
    unfinished: pd.DataFrame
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
    draws: pd.DataFrame  # Of the back-test.
    paper: dict[str, pd.DataFrame]  # Empty unless the study is compared with the paper.
    departures: list[str]

    @classmethod
    def load(cls, folder: Location, departures: list[str] | None = None) -> "Results":
        """`departures` is None for a study that is not compared with the paper."""

        def read(*names: str) -> dict[str, pd.DataFrame]:
            return {name: read_frame(Path(folder, f"{name}.csv")) for name in names}

        paper = {} if departures is None else read(*PAPER_CSVS)
        tables = read("confusion", *READABLE_TABLES)
        tables["draws"] = read_frame(Path(folder, "backtest-draws.csv"))
        return cls(*read_cells(folder), **tables, paper=paper, departures=departures or [])
