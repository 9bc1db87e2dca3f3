"""The files that `goldcross decide` writes: tables, figures, a page and the next batch to label."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from goldcross.analysis.frames import join_datasets, select, write_frame
from goldcross.base.files import write_text
from goldcross.base.records import Row
from goldcross.core.head.scores import ranked_columns
from goldcross.data.dataset import Dataset
from goldcross.decision.advice import Advice
from goldcross.model.head_result import HeadResult
from goldcross.report.drawing import save_figure, themed
from goldcross.report.forecast import forecast_figure
from goldcross.report.numbers import (
    INTERVAL_HEADER,
    TextRow,
    between,
    count,
    score,
    text_table,
    with_interval,
)
from goldcross.report.render import data_url, render
from goldcross.report.sheet import write_sheet
from goldcross.report.specs import DecisionContext

# The first columns of each table, which is named as the field of `Advice` that holds its rows.
_LEADING_COLUMNS = {
    "decision": ["labeler", "n_gold", "verdict", "p_helps", "labeler_auc", "student_auc"],
    "forecast": ["labeler"],
    "classes": ["labeler", "class"],
    "methods": ["method", "labeler", "cv_auc"],
}
_MODEL = ["n_gold", "model_auc", "model_auc_low", "model_auc_high"]


@dataclass(frozen=True)
class _LabelerSection:
    row: Row  # From `decision.csv`, with None for a missing value.
    probability: str  # That weak labels help.
    aucs: TextRow
    budget: int  # The most further gold labels that the forecast covers.
    budget_gain: str  # What they would add to the gold-only AUC.
    forecast: pd.DataFrame
    classes: pd.DataFrame
    figure: str  # A data URL.


@dataclass(frozen=True)
class _ModelSection:
    """The model that `goldcross fit` would export."""

    n_gold: int
    aucs: pd.DataFrame  # Today's and the forecast ones. It is empty if no class can be scored.
    labeler_gain: str | None
    scored: int  # How many classes the AUC is the mean of, out of `classes`.
    classes: int  # A binary task counts as one.


@dataclass(frozen=True)
class _Batch:
    size: int
    sheet: Path
    more_labels: list[str]  # The value of that setting which reads the filled-in sheet.


@dataclass(frozen=True)
class _DatasetSection:
    name: str
    model: _ModelSection
    student: str
    labelers: list[_LabelerSection]
    methods: pd.DataFrame
    notes: list[str]
    batch: _Batch | None


def write_decision(
    study: str,
    study_folder: str,
    advice: Mapping[str, Advice],
    models: Mapping[str, HeadResult],
    context: Mapping[str, DecisionContext],
    datasets: Mapping[str, Dataset],
    folder: Path,
    results: Path,
) -> None:
    """Write the decision's files into `folder`, which the caller then moves into `results`.

    Only the sheets to fill in are written straight into `results`. The mappings are by data
    set, and `study_folder` is the folder of the study file.
    """
    tables = {
        table: join_datasets({name: getattr(advice[name], table) for name in advice}, leading)
        for table, leading in _LEADING_COLUMNS.items()
    }
    details = folder / "decision"
    tables["model"] = join_datasets({name: _model_rows(models[name]) for name in advice}, _MODEL)
    today = tables["model"].drop_duplicates("dataset").drop(columns="n_gold")
    decision = tables["decision"].merge(today, "left", "dataset")
    write_frame(decision.astype({"labels_to_settle": "Int64"}), folder / "decision.csv")
    for table in ("model", "forecast", "classes", "methods"):
        write_frame(tables[table], details / f"{table}.csv")

    sections = []
    for name, found in advice.items():
        rows = {table: select(frame, {"dataset": name}) for table, frame in tables.items()}
        labelers = [_labeler_section(row, rows, details) for _, row in rows["decision"].iterrows()]
        settings, batch = context[name], None
        if found.batch:
            sheet = write_sheet(
                results / "to-label", name, found.batch, datasets[name], settings.group_columns
            )
            more_labels = [*settings.more_labels, os.path.relpath(sheet, study_folder)]
            batch = _Batch(len(found.batch), sheet, list(dict.fromkeys(more_labels)))
        methods = text_table(rows["methods"], _method)
        model = _model_section(models[name], rows["model"])
        sections.append(
            _DatasetSection(name, model, settings.student, labelers, methods, found.notes, batch)
        )
    for page in ("decision.html", "decision.txt"):
        write_text(folder / page, render(page, study=study, datasets=sections))


def _model_rows(model: HeadResult) -> list[Row]:
    points = [(len(model.gold), model.scores.auc), *model.forecast] if model.scores.auc else []
    return [dict(zip(_MODEL, (n, auc.value, auc.low, auc.high), strict=True)) for n, auc in points]


def _model_section(model: HeadResult, rows: pd.DataFrame) -> _ModelSection:
    def describe(row: pd.Series) -> TextRow:
        when = "now" if row.n_gold == len(model.gold) else "forecast"
        return {
            "Gold labels": f"{count(row.n_gold)} ({when})",
            "AUC (90% interval)": with_interval(row, "model_auc"),
        }

    gain = None
    if added := model.scores.labeler_gain:
        gain = f"{score(added.value, sign='+')} ({between(added.low, added.high, '+')})"
    columns = ranked_columns(len(model.head.biases), exclusive=model.head.exclusive)
    aucs, scored = text_table(rows, describe), len(model.scores.classes)
    return _ModelSection(len(model.gold), aucs, gain, scored, len(columns))


def _labeler_section(
    row: pd.Series, tables: dict[str, pd.DataFrame], figures: Path
) -> _LabelerSection:
    """This also saves the labeler's figure in the folder `figures`."""
    forecast = select(tables["forecast"], {"labeler": row.labeler})
    with themed():
        name = f"forecast+{row.dataset}+{row.labeler}"
        png = save_figure(forecast_figure(row, forecast), figures, name)
    return _LabelerSection(
        row=row.astype(object).where(row.notna(), None).to_dict(),
        probability=_probability(row.p_helps),
        aucs={
            "Labeler": with_interval(row, "labeler_auc"),
            **_expected_aucs(row),
            "Gain": with_interval(row, "gain", "+"),
        },
        budget=forecast.iloc[-1].more,
        budget_gain=with_interval(forecast.iloc[-1], "bought", "+"),
        forecast=text_table(forecast, _forecast),
        classes=text_table(select(tables["classes"], {"labeler": row.labeler}), _class),
        figure=data_url(png.read_bytes()),
    )


def _forecast(row: pd.Series) -> TextRow:
    counts = {"More gold": count(row.more), "Total": count(row.n_gold)}
    return counts | _expected_aucs(row) | _verdict(row)


def _class(row: pd.Series) -> TextRow:
    return {
        "Class": row["class"],
        "Gold labels": count(row.n_gold),
        "Labeler": score(row.labeler_auc),
        "Gold-only head": score(row.cv_student_auc),
        "Merged head": score(row.cv_merged_auc),
        **_verdict(row),
    }


def _method(row: pd.Series) -> TextRow:
    return {
        "Method": row.method,
        "Labeler": row.labeler if pd.notna(row.labeler) else "",
        "AUC of a linear head": score(row.cv_auc),
        INTERVAL_HEADER: between(row.low, row.high),
        "Picked": "picked" if row.picked else "",
    }


def _expected_aucs(row: pd.Series) -> TextRow:
    return {
        "Gold only": with_interval(row, "student_auc"),
        "Gold and weak": with_interval(row, "merged_auc"),
    }


def _verdict(row: pd.Series) -> TextRow:
    return {"P(weak helps)": _probability(row.p_helps), "Verdict": row.verdict}


def _probability(probability: float) -> str:
    """A percentage rounded towards 50, so that 79.6% does not seem to reach the verdict's 80%."""
    percent = 50 + math.trunc(100 * probability - 50)
    return {1: "under 1%", 99: "over 99%"}.get(percent, f"{percent}%")
