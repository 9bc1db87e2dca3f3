"""In a partial report, an arm that lacks any cell enters no mean, crossover or claim."""

from pathlib import Path

import pandas as pd

from goldcross.analysis.frames import ARM, STUDENT, read_frame
from goldcross.base.files import Location


def read_cells(tables: Location) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The cells of the whole arms, and those of the others, where a missing cell has no `auc`."""
    cells, missing = (read_frame(Path(tables, f"{name}.csv")) for name in ("cells", "missing"))
    if missing.empty:
        return cells, cells[:0]
    planned = pd.concat([cells, missing], ignore_index=True)
    gold_only = planned.method == ""

    def any_in(keys: list[str], flags: pd.Series) -> pd.Series:
        return flags.groupby([planned[key] for key in keys]).transform("any")

    absent = planned.auc.isna()
    broken = any_in(ARM, absent) | any_in(STUDENT, absent & gold_only)
    # Gold-only cells serve every arm of their student, and go where those go.
    with_whole, with_broken = (any_in(STUDENT, ~gold_only & flags) for flags in (~broken, broken))
    whole = ~broken & (~gold_only | with_whole | ~with_broken)
    unfinished = planned[broken | (gold_only & with_broken)]
    return cells[whole[: len(cells)]].reset_index(drop=True), unfinished
