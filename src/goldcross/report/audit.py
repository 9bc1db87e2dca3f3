"""The files that `goldcross audit` writes: the suspect labels, a page of them, and flip rates."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from goldcross.analysis.frames import join_datasets, select, write_frame
from goldcross.audit.findings import Findings
from goldcross.audit.lists import GOLD
from goldcross.base.files import write_text
from goldcross.base.records import Row, Value
from goldcross.data.dataset import Dataset
from goldcross.report.gallery import with_pictures
from goldcross.report.numbers import TextRow, text_table, with_interval
from goldcross.report.render import render

_IMAGES_SHOWN = 56
_SUSPECTS_FILE = "audit.csv"
# The first columns of each table, which is named as the field of `Findings` that holds its rows.
_LEADING_COLUMNS = {
    "suspects": ["image", "given", "suggested", "source", "flagged", "suspicion", "position"],
    "precision": ["source"],
    "flips": ["labeler", "answer"],
    "transitions": ["labeler", "truth", "answer"],
}
_FLIP_TITLES = {
    "rho0": "False positive rate",
    "rho1": "False negative rate",
    "threshold": "Threshold",
}


@dataclass(frozen=True)
class _SuspectList:
    """The flagged labels of one source, which is the gold labels or one labeler."""

    summary: Row  # From the table `precision`.
    is_gold: bool
    flips: pd.DataFrame  # Empty for the gold labels.
    p_dependence: Value  # The p-value of the test that the labeler's errors depend on the image.
    images: list[Row]


@dataclass(frozen=True)
class _DatasetSection:
    name: str
    lists: list[_SuspectList]
    unlike_pool: bool
    sample_note: str


def write_audit(
    study: str,
    findings: Mapping[str, Findings],
    datasets: Mapping[str, Dataset],
    pixels: Mapping[str, np.ndarray],
    folder: Path,
    results: Path,
) -> None:
    """Write the audit's files into `folder`, which the caller then moves into `results`."""
    tables = {
        table: join_datasets({name: getattr(findings[name], table) for name in findings}, leading)
        for table, leading in _LEADING_COLUMNS.items()
    }
    suspects = tables.pop("suspects").sort_values(["flagged", "suspicion"], ascending=False)
    write_frame(suspects.drop(columns="position"), folder / _SUSPECTS_FILE)
    tables["precision"] = tables["precision"].astype({"n_checked": "Int64"})
    for table, frame in tables.items():
        write_frame(frame, folder / "audit" / f"{table}.csv")

    sections = []
    for name, found in findings.items():
        flagged = select(suspects, {"dataset": name, "flagged": True})
        lists = [
            _suspect_list(summary, found, flagged, datasets[name], pixels[name])
            for summary in found.precision
        ]
        sections.append(_DatasetSection(name, lists, found.unlike_pool, datasets[name].sample_note))
    content = {"study": study, "datasets": sections, "suspects_file": results / _SUSPECTS_FILE}
    write_text(folder / "audit/images.html", render("audit.html", **content))
    write_text(folder / "audit.txt", render("audit.txt", **content))


def _suspect_list(
    summary: Row, found: Findings, flagged: pd.DataFrame, dataset: Dataset, pixels: np.ndarray
) -> _SuspectList:
    source = summary["source"]
    flips = [row for row in found.flips if row["labeler"] == source]
    shown = select(flagged, {"source": source}).head(_IMAGES_SHOWN)
    return _SuspectList(
        summary,
        is_gold=source == GOLD,
        flips=text_table(pd.DataFrame(flips), _flip_rates),
        p_dependence=flips[0]["p_dependence"] if flips else None,
        images=with_pictures(shown, dataset, pixels),
    )


def _flip_rates(row: pd.Series) -> TextRow:
    return {"Answer": row.answer} | {
        title: with_interval(row, column, digits=2) or "unknown"
        for column, title in _FLIP_TITLES.items()
        if column in row
    }
