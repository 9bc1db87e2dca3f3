"""The gain of each cell with weak labels over the gold-only cell of the same seed."""

import numpy as np
import pandas as pd

from goldcross.base.errors import listing
from goldcross.core.gains import Gains, seed_draws

_KEYS = ["n_gold", "n_weak", "seed"]


def paired_gains(cells: pd.DataFrame, test_noise: np.ndarray | None = None) -> Gains:
    """The mean gain at each gold and weak count, with random draws that give its interval.

    `cells` holds one arm, with the columns `n_gold`, `n_weak`, `seed` and `auc`. `test_noise` has
    shape (DRAWS, cells), and holds the change in each AUC under each resample of the test set.
    """
    cells = _checked(cells).assign(position=np.arange(len(cells)))
    mixed = cells[(cells.n_gold > 0) & (cells.n_weak > 0)]
    gold_only = cells[cells.n_weak == 0].drop(columns="n_weak")
    pairs = mixed.merge(gold_only, "left", ["n_gold", "seed"], suffixes=("", "_gold"))
    if pairs.empty:
        raise ValueError("No cell has both gold and weak labels, so there is no gain to measure.")
    for row in pairs[pairs.auc_gold.isna()].itertuples():
        raise ValueError(
            f"No gold-only cell (n_weak 0) for n_gold {row.n_gold}, seed {row.seed}. "
            "Add it, or drop the cells with weak labels at that gold count and seed."
        )

    pairs["gain"] = pairs.auc - pairs.auc_gold
    by_seed = pairs.pivot(index=["n_gold", "n_weak"], columns="seed", values="gain").sort_index()
    mean = by_seed.mean(axis=1).to_numpy()
    draws = seed_draws(by_seed.to_numpy())
    if test_noise is not None:
        for point, (_, rows) in enumerate(pairs.groupby(["n_gold", "n_weak"])):
            change = test_noise[:, rows.position] - test_noise[:, rows.position_gold]
            draws[:, point] += change.mean(axis=1)
    n_gold, n_weak = (by_seed.index.get_level_values(level).to_numpy() for level in (0, 1))
    return Gains(n_gold, n_weak, mean, draws)


def _checked(cells: pd.DataFrame) -> pd.DataFrame:
    """The four columns as numbers. Users pass their own tables here, so every value is checked."""
    if absent := [column for column in [*_KEYS, "auc"] if column not in cells]:
        raise ValueError(f"cells lacks the columns {listing(absent)}.")
    checked = cells[[*_KEYS, "auc"]].reset_index(drop=True)
    for column, largest in (("n_gold", 2**53), ("n_weak", 2**53), ("auc", 1)):
        numbers = pd.to_numeric(checked[column], errors="coerce")
        for value in checked[column][~numbers.between(0, largest).fillna(False)]:
            wanted = "a number from 0 to 1" if column == "auc" else "a count"
            raise ValueError(f"{column} must be {wanted}, but one is {value!r}.")
        checked[column] = numbers.astype(float if column == "auc" else int)
    for row in checked[checked.duplicated(_KEYS)].itertuples():
        raise ValueError(
            f"Duplicate cell: n_gold {row.n_gold}, n_weak {row.n_weak}, seed {row.seed}. "
            "Pass the cells of one data set, student, recipe, labeler and method."
        )
    return checked
