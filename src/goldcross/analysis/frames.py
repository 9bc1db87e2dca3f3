"""Read, write and filter the CSV tables that the analysis makes and the report shows."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from goldcross.base.files import Location, escape_formula, intact, unescape_formula, write_text
from goldcross.base.records import Row, Value

# The columns that identify a student. Its gold-only cells are shared by all of its arms.
STUDENT = ["dataset", "student", "recipe", "draw"]
# The columns that identify an arm. An arm is one way to use weak labels, and it holds a cell for
# each gold count, weak count and seed.
ARM = [
    "dataset",
    "student",
    "labeler",
    "filter",
    "projection",
    "control",
    "method",
    "recipe",
    "draw",
]
# The columns that identify a point of the grid. A point holds one cell for each seed.
POINT = ["n_gold", "n_weak"]

# An arm's value in each column of `ARM`. A setting that plays no part in it is an empty string.
Arm = dict[str, str]

# These columns are read as text even where a value looks like a number, such as a class named 1.
_TEXT_COLUMNS = [
    *(*ARM, "experiments", "image", "group", "class", "truth", "answer", "positive", "regime"),
    *("against", "warning", "remark", "departures", "crossover_status"),
    *("best_method", "students", "picked", "gold", "given", "suggested", "source", "gold_label"),
    *("family", "quality"),
    *("published", "published_regime", "published_crossover", "published_beta"),
]


def write_frame(frame: pd.DataFrame, path: Location, encoding: str = "utf-8") -> None:
    """Write a CSV file in which a spreadsheet cannot mistake any name for a formula."""

    def escape(value: object) -> object:
        return escape_formula(value) if isinstance(value, str) else value

    texts = {name: frame[name].map(escape) for name in frame.columns.intersection(_TEXT_COLUMNS)}
    write_text(path, frame.assign(**texts).rename(columns=escape).to_csv(index=False), encoding)


def read_frame(path: Location) -> pd.DataFrame:
    """Read what `write_frame` wrote. An empty field is "" in a text column, and otherwise NaN."""
    frame = pd.read_csv(
        Path(path), dtype=dict.fromkeys(_TEXT_COLUMNS, str), keep_default_na=False, na_values=[""]
    )
    for column in frame.columns.intersection(_TEXT_COLUMNS):
        frame[column] = frame[column].fillna("").map(unescape_formula).astype(str)
    return frame


def join_datasets(rows: Mapping[str, list[Row]], leading: list[str]) -> pd.DataFrame:
    """One table from the rows of several data sets, with a first column `dataset`.

    The `leading` columns come next, and they exist even if there are no rows.
    """
    frame = pd.DataFrame({"dataset": name, **row} for name in rows for row in rows[name])
    return frame.reindex(columns=list(dict.fromkeys(["dataset", *leading, *frame])))


def select(frame: pd.DataFrame, values: Mapping[str, Value]) -> pd.DataFrame:
    """The rows that have these values. A key that is not a column of `frame` is ignored."""
    shared = [column for column in values if column in frame]
    return frame[(frame[shared] == pd.Series(values)[shared]).all(axis=1)]


def arms(cells: pd.DataFrame) -> Iterator[tuple[Arm, pd.DataFrame]]:
    """Each arm with its cells, which include the gold-only cells of its student.

    A student that was trained only on gold labels counts as one arm, with no labeler.
    """
    for _, student in cells.groupby(STUDENT, sort=False):
        gold_only, with_weak = student[student.n_weak == 0], student[student.n_weak > 0]
        for values, rows in (with_weak if len(with_weak) else gold_only).groupby(ARM, sort=False):
            yield dict(zip(ARM, values, strict=True)), pd.concat([gold_only, rows[rows.n_weak > 0]])


def even_grid(points: pd.DataFrame) -> pd.DataFrame:
    """Drop each weak count that was not run at every gold count, unless that would drop all.

    The best gain among more weak counts tends to be higher. So a grid with more weak counts at
    some gold counts than at others could show a crossover that is not there.
    """
    mixed = points[(points.n_gold > 0) & (points.n_weak > 0)]
    gold_counts = mixed.groupby("n_weak").n_gold.nunique()
    incomplete = gold_counts.index[gold_counts < mixed.n_gold.nunique()]
    return points[~points.n_weak.isin(incomplete)] if len(incomplete) < len(gold_counts) else points


def best_points(gains: pd.DataFrame) -> pd.DataFrame:
    """From one arm's rows of the table `gains`, the row with the largest gain per gold count."""
    return gains.loc[even_grid(gains).groupby("n_gold").gain.idxmax()]


def read_logits(metrics_file: str) -> np.ndarray:
    """The logits that a cell saved beside its metrics, of shape (test images, classes)."""
    path = Path(metrics_file).with_name("predictions.npz")
    with intact(path), np.load(path) as predictions:
        return predictions["logits"]
