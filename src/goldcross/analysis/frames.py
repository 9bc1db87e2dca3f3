"""The CSV tables that the analysis writes and the report reads."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from goldcross.base.files import (
    Location,
    Settings,
    escape_formula,
    intact,
    unescape_formula,
    write_text,
)

STUDENT = ["dataset", "student", "recipe", "draw"]
# An arm is one way to use weak labels, across gold counts, weak counts and seeds.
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

_TEXT = [
    *(*ARM, "experiments", "image", "group", "class", "truth", "answer", "positive", "regime"),
    *("against", "warning", "remark", "departures", "crossover_status"),
    *("best_method", "students", "picked", "gold", "given", "suggested", "source", "gold_label"),
    *("published", "published_regime", "published_crossover", "published_beta"),
]


def write_frame(frame: pd.DataFrame, path: Location, encoding: str = "utf-8") -> None:
    def as_text(value: object) -> object:
        return escape_formula(value) if isinstance(value, str) else value

    texts = {column: frame[column].map(as_text) for column in frame.columns.intersection(_TEXT)}
    write_text(path, frame.assign(**texts).rename(columns=as_text).to_csv(index=False), encoding)


def read_frame(path: Location) -> pd.DataFrame:
    frame = pd.read_csv(
        Path(path), dtype=dict.fromkeys(_TEXT, str), keep_default_na=False, na_values=[""]
    )
    for column in frame.columns.intersection(_TEXT):
        frame[column] = frame[column].fillna("").map(unescape_formula).astype(str)
    return frame


def rows_by_dataset(found: dict[str, Settings], table: str, leading: list[str]) -> pd.DataFrame:
    """One table, from each data set's rows of it. The `leading` columns are there even if empty."""
    frame = pd.DataFrame(
        {"dataset": name} | row for name, own in found.items() for row in own[table]
    )
    return frame.reindex(columns=list(dict.fromkeys(["dataset", *leading, *frame])))


def select(frame: pd.DataFrame, values: Settings, columns: list[str] | None = None) -> pd.DataFrame:
    """The rows that agree with `values`, in `columns` or else in all that both have."""
    shared = columns or [column for column in values if column in frame]
    return frame[(frame[shared] == pd.Series(values)[shared]).all(axis=1)]


def arms(cells: pd.DataFrame) -> Iterator[tuple[Settings, pd.DataFrame]]:
    """Each arm's settings and its cells, the gold-only ones included.

    A student that was trained on gold alone is an arm too, with no labeler.
    """
    for _, own in cells.groupby(STUDENT, sort=False):
        gold_only, mixed = own[own.n_weak == 0], own[own.n_weak > 0]
        for values, rows in (mixed if len(mixed) else gold_only).groupby(ARM, sort=False):
            yield dict(zip(ARM, values, strict=True)), pd.concat([gold_only, rows[rows.n_weak > 0]])


def even_grid(points: pd.DataFrame) -> pd.DataFrame:
    """Without the weak counts that some gold count lacks, if any others are left.

    The best of more weak counts is higher, so an uneven grid could make a crossover by itself.
    """
    mixed = points[(points.n_gold > 0) & (points.n_weak > 0)]
    reach = mixed.groupby("n_weak").n_gold.nunique()
    patchy = reach.index[reach < mixed.n_gold.nunique()]
    return points[~points.n_weak.isin(patchy)] if len(patchy) < len(reach) else points


def read_logits(metrics_file: str) -> np.ndarray:
    path = Path(metrics_file).with_name("predictions.npz")
    with intact(path), np.load(path) as predictions:
        return predictions["logits"]
