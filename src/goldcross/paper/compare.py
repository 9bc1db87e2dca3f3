"""Write the tables that compare a study with the paper."""

from pathlib import Path

import pandas as pd

from goldcross.analysis.estimates import Scores
from goldcross.analysis.frames import read_frame, write_frame
from goldcross.analysis.unfinished import read_cells
from goldcross.base.files import Location, Settings, read_arrays
from goldcross.paper import tables
from goldcross.paper.claims import judge_claims
from goldcross.paper.run import Run

_TABLES = {
    "claims": judge_claims,
    "table-1": tables.table_1,
    "table-2": tables.table_2,
    "table-3": tables.table_3,
    "table-4": tables.table_4,
    "table-labelers": tables.table_labelers,
    "figure-2": tables.figure_2,
}


def compare_with_paper(spec: Settings, folder: Location, resamples: Location) -> None:
    def read(name: str) -> pd.DataFrame:
        return read_frame(Path(folder, f"{name}.csv"))

    scores = Scores(read_cells(folder)[0], read_arrays(resamples)["noise"])
    run = Run(scores, read("labelers"), read("filters"))
    for name, make in _TABLES.items():
        # A table may travel without its report.
        table = make(run).assign(departures="; ".join(spec["departures"]))
        write_frame(table, Path(folder, f"{name}.csv"))
