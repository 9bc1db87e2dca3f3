"""The tables that compare a study with the paper."""

import numpy as np
import pandas as pd

from goldcross.analysis.estimates import CellAUCs
from goldcross.paper import tables
from goldcross.paper.claims import check_claims
from goldcross.paper.experiments import Experiments

_TABLES = {
    "claims": check_claims,
    "table-1": tables.table_1,
    "table-2": tables.table_2,
    "table-3": tables.table_3,
    "table-4": tables.table_4,
    "table-labelers": tables.table_labelers,
    "figure-2": tables.figure_2,
}


def compare_with_paper(
    cells: pd.DataFrame,
    noise: np.ndarray,
    labelers: pd.DataFrame,
    filters: pd.DataFrame,
    departures: list[str],
) -> dict[str, pd.DataFrame]:
    """The tables by the stem of their file.

    `noise` is what `analyse_study` returned for these `cells`, of shape (DRAWS, cells).
    `departures` lists how the study differs from the paper's. Every table repeats them in a
    column, because a table may be passed on without its report.
    """
    run = Experiments(CellAUCs(cells.reset_index(drop=True), noise), labelers, filters)
    return {
        name: make(run).assign(departures="; ".join(departures)) for name, make in _TABLES.items()
    }
