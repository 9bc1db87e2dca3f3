"""The tables of a finished analysis."""

from dataclasses import dataclass, fields
from pathlib import Path

import pandas as pd

from goldcross.analysis.frames import read_frame
from goldcross.files import Location


@dataclass(frozen=True)
class Results:
    cells: pd.DataFrame
    gains: pd.DataFrame
    crossover: pd.DataFrame
    students: pd.DataFrame
    labelers: pd.DataFrame
    filters: pd.DataFrame
    confusion: pd.DataFrame

    @classmethod
    def load(cls, folder: Location) -> "Results":
        return cls(*(read_frame(Path(folder, f"{table.name}.csv")) for table in fields(cls)))
