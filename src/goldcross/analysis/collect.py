"""Gather the finished cells, the missing cells and the data splits into tables."""

import math
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from goldcross.analysis.frames import ARM, POINT
from goldcross.base.files import read_json
from goldcross.base.records import Row
from goldcross.data.dataset import Dataset
from goldcross.training.settings import OTHER_PENALTIES, Cell

_CELL = [*ARM, *POINT, "seed"]
_RESULT_COLUMNS = [
    *("auc", "path", "accuracy", "calibration_error"),
    *("n_gold_used", "n_weak_used", "n_validation_used", "n_test", "n_test_copies", "steps"),
    *("seconds", "peak_memory_mb", "device", "precision", "experiments"),
]


def collect_tables(
    metrics_files: list[Path],
    experiments: list[list[str]],
    missing: list[Cell],
    datasets: Mapping[str, Dataset],
) -> dict[str, pd.DataFrame]:
    """The tables `cells`, `missing` and `splits`.

    `experiments` names, for each metrics file, the experiments that its cell belongs to.
    """
    missing_rows = [_missing_row(cell, datasets.get(cell.dataset)) for cell in missing]
    return {
        "cells": _finished_cells(metrics_files, experiments),
        "missing": pd.DataFrame(missing_rows, columns=_CELL),
        "splits": _splits(datasets),
    }


def _finished_cells(metrics_files: list[Path], experiments: list[list[str]]) -> pd.DataFrame:
    cells = pd.DataFrame([read_json(path) | {"path": str(path)} for path in metrics_files])
    cells["experiments"] = experiments
    # The planner does not know the size of a built-in pool, so it may plan both `all` and that
    # number. The two are the same cell, and it belongs to the experiments of both.
    cells["experiments"] = cells.groupby(_CELL, dropna=False, sort=False).experiments.transform(
        lambda lists: "|".join(dict.fromkeys(name for names in lists for name in names))
    )
    of_frozen_cells = cells.columns.intersection([f"auc_{name}" for name in OTHER_PENALTIES])
    return cells[[*_CELL, *_RESULT_COLUMNS, *of_frozen_cells]].drop_duplicates(_CELL)


def _missing_row(cell: Cell, dataset: Dataset | None) -> Row:
    """A count of `all` becomes a number, or infinity if the data set is not prepared yet."""
    row: Row = asdict(cell)
    if cell.n_gold == "all":
        row["n_gold"] = len(dataset.labelled_in("train")) if dataset else math.inf
    if cell.n_weak == "all":
        row["n_weak"] = len(dataset.pool) if dataset else math.inf
    return row


def _splits(datasets: Mapping[str, Dataset]) -> pd.DataFrame:
    parts = [
        pd.DataFrame(
            {"dataset": name, "image": data.image, "split": data.split, "group": data.group}
        )
        for name, data in datasets.items()
    ]
    return pd.concat(parts).sort_values(["dataset", "image"])
