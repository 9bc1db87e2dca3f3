"""Separate the complete arms from those that still lack cells.

In a partial report, an arm that lacks any cell is left out of every mean, crossover and claim.
"""

from pathlib import Path

import pandas as pd

from goldcross.analysis.frames import ARM, STUDENT, read_frame
from goldcross.base.files import Location


def read_cells(tables: Location) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cells of the complete arms, and the cells of the unfinished arms.

    `tables` is the folder with `cells.csv` and `missing.csv`. The second result includes the
    missing cells, whose `auc` is NaN.
    """
    cells, missing = (read_frame(Path(tables, f"{name}.csv")) for name in ("cells", "missing"))
    if missing.empty:
        return cells, cells[:0]
    planned = pd.concat([cells, missing], ignore_index=True)
    gold_only, absent = planned.method == "", planned.auc.isna()

    def any_in_group(keys: list[str], flags: pd.Series) -> pd.Series:
        return flags.groupby([planned[key] for key in keys]).transform("any")

    incomplete = any_in_group(ARM, absent) | any_in_group(STUDENT, absent & gold_only)
    # All arms of a student share its gold-only cells, so those cells can be in both results.
    has_complete_arm = any_in_group(STUDENT, ~gold_only & ~incomplete)
    has_incomplete_arm = any_in_group(STUDENT, ~gold_only & incomplete)
    complete = ~incomplete & (~gold_only | has_complete_arm | ~has_incomplete_arm)
    unfinished = planned[incomplete | (gold_only & has_incomplete_arm)]
    return cells[complete[: len(cells)]].reset_index(drop=True), unfinished
