"""The study's report. It holds none of the user's own images, so it is safe to send on."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from goldcross.analysis.estimates import CEILING_MAX_GOLD
from goldcross.analysis.frames import ARM, POINT, STUDENT, Arm, arms, read_frame, select
from goldcross.analysis.unfinished import read_cells
from goldcross.base.files import read_json
from goldcross.base.records import Row
from goldcross.core.linear import DIMENSIONS
from goldcross.data.dataset import Dataset
from goldcross.labeling.methods import WITHOUT_A_STUDENT
from goldcross.report import LAW_TABLES, PAPER_TABLES, paper_tables
from goldcross.report.conclusion import answer
from goldcross.report.drawing import read_caption
from goldcross.report.figures import (
    backtest,
    classes,
    confusion,
    curves,
    law,
    noise,
    paper,
    variants,
)
from goldcross.report.figures import unfinished as unfinished_figure
from goldcross.report.gallery import with_pictures
from goldcross.report.law_tables import law_answers, law_caption
from goldcross.report.notes import report_notes
from goldcross.report.numbers import count, score
from goldcross.report.render import data_url, render
from goldcross.report.results import Results
from goldcross.report.specs import DescribedLabeler
from goldcross.report.tables import readable_tables, without_constants
from goldcross.report.titles import arm_title

_Tables = dict[str, pd.DataFrame]  # As `readable_tables` returns them.


@dataclass(frozen=True)
class _Section:
    title: str
    figure: str | None  # A data URL, as for every figure below.
    table: pd.DataFrame


@dataclass(frozen=True)
class _UnfinishedSection(_Section):
    missing: int
    planned: int


@dataclass(frozen=True)
class _ArmSection:
    title: str
    answer: str
    is_reference: bool  # A noise control or the linear probe, whose answer is not advice.
    figure: str | None
    class_figure: str | None
    tables: _Tables


@dataclass(frozen=True)
class _LabelerSection:
    spec: DescribedLabeler
    figure: str | None
    tables: _Tables
    mistakes: list[Row] | None  # None unless the data set is public.


@dataclass(frozen=True)
class _PaperSection:
    heading: str
    departs: bool
    verdict_counts: str
    tables: _Tables
    captions: dict[str, str]
    figures: dict[str, str | None]


@dataclass(frozen=True)
class _LawSection:
    answers: list[list[str]]
    tables: _Tables
    captions: dict[str, str]
    figures: dict[str, str | None]


class _FigureFolder:
    """Hands out the saved figures, and keeps track of those that no section has taken."""

    def __init__(self, folder: Path) -> None:
        self._paths = {path.stem: path for path in sorted(folder.glob("*.png"))}
        self._taken: set[str] = set()

    def take(self, name: str) -> str | None:
        self._taken.add(name)
        return data_url(self._paths[name].read_bytes()) if name in self._paths else None

    def take_all(self, prefix: str) -> list[str | None]:
        return [self.take(name) for name in self._paths if name.startswith(prefix)]

    def take_rest(self) -> list[tuple[str | None, str]]:
        """Each remaining figure with its caption, or with its name if it has no caption."""
        rest = [name for name in self._paths if name not in self._taken]
        return [(self.take(name), read_caption(self._paths[name]) or name) for name in rest]


def report_pages(
    results: Results,
    *,
    study: str,
    datasets: Mapping[str, Dataset],
    pixels: Mapping[str, np.ndarray],
    credits: Mapping[str, str],
    labelers: list[DescribedLabeler],
    tables: Path,
    mistakes: pd.DataFrame,
    figures: Path,
) -> tuple[str, str]:
    """The contents of `report.html` and `answer.txt`.

    `credits` holds the credit line of each public data set. The report shows images only from
    those. `tables` is the folder of the CSV tables, and `figures` is the one that `write_figures`
    wrote.
    """
    readable, saved = readable_tables(results), _FigureFolder(figures)
    finished = read_frame(tables / "cells.csv")

    def labeler_section(labeler: DescribedLabeler) -> _LabelerSection:
        name, key = labeler.dataset, {"dataset": labeler.dataset, "labeler": labeler.name}
        rows = select(mistakes, key)
        return _LabelerSection(
            labeler,
            saved.take(confusion.name(name, labeler.name)),
            _rows_of(key, readable, "labelers", "filters"),
            with_pictures(rows, datasets[name], pixels[name]) if name in credits else None,
        )

    content = {
        "study": study,
        "notes": report_notes(finished, results.filters, datasets),
        "missing": len(read_frame(tables / "missing.csv")),
        "n_unfinished": len(list(arms(read_cells(tables)[1]))),
        "unfinished": _unfinished_sections(results, saved),
        "paper": _paper_section(results, readable, saved),
        "law": _law_section(results, readable, saved),
        "noise": _noise_sections(results, readable, saved),
        "effects": without_constants(readable["effects"], ARM[2:]),
        "variants": saved.take_all(variants.PREFIX),
        "arms": _arm_sections(results, readable, saved),
        "backtest": readable["backtest"],
        "backtest_figure": saved.take(backtest.NAME),
        "labelers": [labeler_section(labeler) for labeler in labelers],
        "further_figures": saved.take_rest(),  # This must come after every other figure.
        "datasets": datasets,
        "credits": credits,
        "cells": finished,
        # The metrics file of any one cell says how its student was trained.
        "trainings": [
            (read_json(cells.path.iloc[0]), cells.steps)
            for _, cells in finished.groupby(["dataset", "student", "recipe"], sort=False)
        ],
        "dimensions": DIMENSIONS,
        "ceiling_max_gold": CEILING_MAX_GOLD,
    }
    return render("report.html", **content), render("answer.txt", **content)


def _rows_of(values: Arm, readable: _Tables, *names: str) -> _Tables:
    """The named tables, cut down to the rows with these values, and without those columns."""
    return {
        name: select(readable[name], values).drop(columns=list(values), errors="ignore")
        for name in names
    }


def _arm_sections(results: Results, readable: _Tables, saved: _FigureFolder) -> list[_ArmSection]:
    sections = [
        _ArmSection(
            title=arm_title(arm),
            answer=answer(arm, results.crossover, results.gains),
            is_reference=arm["control"] not in ("none", "") or arm["method"] in WITHOUT_A_STUDENT,
            figure=saved.take(curves.name(arm)),
            class_figure=saved.take(classes.name(arm)),
            tables=_rows_of(arm, readable, "gains", "crossover", "students", "classes"),
        )
        for arm, _ in arms(results.cells)
    ]
    return sorted(sections, key=lambda section: section.is_reference)


def _noise_sections(results: Results, readable: _Tables, saved: _FigureFolder) -> list[_Section]:
    return [
        _Section(
            comparison.title,
            saved.take(comparison.name),
            readable["noise"].loc[comparison.rows.index].drop(columns=[*ARM, "Weak labels"]),
        )
        for comparison in noise.comparisons(results)
    ]


def _unfinished_sections(results: Results, saved: _FigureFolder) -> list[_UnfinishedSection]:
    return [
        _UnfinishedSection(
            arm_title(arm),
            saved.take(unfinished_figure.name(arm)),
            _aucs_by_seed(cells),
            missing=cells.auc.isna().sum(),
            planned=len(cells),
        )
        for arm, cells in arms(results.unfinished)
    ]


def _aucs_by_seed(cells: pd.DataFrame) -> pd.DataFrame:
    aucs = cells.assign(auc=cells.auc.map(lambda auc: score(auc) or "missing"))
    table = aucs.pivot(index=POINT, columns="seed", values="auc").fillna("")
    table = table.rename(index=count).add_prefix("AUC, seed ")
    return table.reset_index(names=["Gold labels", "Weak labels"])


def _paper_section(
    results: Results, readable: _Tables, saved: _FigureFolder
) -> _PaperSection | None:
    if not results.paper:
        return None
    return _PaperSection(
        heading=paper_tables.heading(results.departures),
        departs=bool(results.departures),
        verdict_counts=paper_tables.verdict_counts(results.paper["claims"]),
        tables={name: readable[name] for name in PAPER_TABLES},
        captions={name: paper_tables.caption(name) for name in PAPER_TABLES},
        figures={name: saved.take(name) for name in paper.NAMES},
    )


def _law_section(results: Results, readable: _Tables, saved: _FigureFolder) -> _LawSection | None:
    if not results.law:
        return None
    return _LawSection(
        answers=law_answers(results.law["law"]),
        tables={name: without_constants(readable[name], STUDENT) for name in LAW_TABLES},
        captions={name: law_caption(name) for name in LAW_TABLES},
        figures={name: saved.take(name) for name in law.NAMES},
    )
