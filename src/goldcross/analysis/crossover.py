"""The public function that finds the crossover in a table of training runs."""

from typing import Literal

import pandas as pd

from goldcross.analysis.gains import paired_gains
from goldcross.core.crossover import Crossover, locate


def find_crossover(cells: pd.DataFrame, n_weak: int | Literal["best"] = "best") -> Crossover:
    """Find the gold count above which weak labels stop helping.

    `cells` has a row per training run, with the columns `n_gold`, `n_weak`, `seed` and `auc`.
    `n_weak` picks one weak count, and `best` takes the largest gain at each gold count.
    The interval covers the variation between seeds, but not the choice of test images.
    """
    return locate(paired_gains(cells).curve(n_weak))
