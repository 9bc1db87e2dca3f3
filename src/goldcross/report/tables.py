"""The study's tables for people to read: in the report, and as Markdown and LaTeX files."""

from collections.abc import Callable
from pathlib import Path

import pandas as pd

from goldcross.analysis.backtest import RULES
from goldcross.analysis.frames import ARM, select
from goldcross.base.files import write_text
from goldcross.core.gains import NEGLIGIBLE_GAIN
from goldcross.report import LAW_TABLES, PAPER_CSVS, PAPER_TABLES
from goldcross.report.formats import as_latex, as_markdown
from goldcross.report.law_tables import law_caption, readable_law_tables
from goldcross.report.numbers import (
    INTERVAL_HEADER,
    TextRow,
    between,
    count,
    crossover_text,
    gold_interval,
    percent,
    score,
    signed,
    text_table,
)
from goldcross.report.paper_tables import caption, heading, readable_paper_tables
from goldcross.report.render import paragraph
from goldcross.report.results import Results
from goldcross.report.titles import CONTROLS, step_title
from goldcross.training.settings import OTHER_PENALTIES

_RULE_TITLES = ["goldcross", "paper's rule", "paper's rule, tuned", "always merge", "never merge"]


def write_tables(results: Results, paths: list[Path]) -> None:
    """Write each of `paths`. Its stem names the table, and its suffix is `.md` or `.tex`."""
    unwanted = [*(() if results.paper else PAPER_CSVS), *(() if results.law else LAW_TABLES)]
    _remove_tables(paths[0].parent, unwanted)
    tables = readable_tables(results)
    for path in paths:
        name, as_text = path.stem, as_markdown if path.suffix == ".md" else as_latex
        # The first three columns of an arm always stay: the data set, student and labeler.
        table = tables[name] if name == "filters" else without_constants(tables[name], ARM[3:])
        write_text(path, as_text(table, _caption(name, results)))


def readable_tables(results: Results) -> dict[str, pd.DataFrame]:
    """Each table by its name, with every value as text. The columns of `ARM` stay as they are."""

    def points_of(row: pd.Series) -> pd.DataFrame:
        return select(results.gains, row[ARM].to_dict())

    formats: dict[str, Callable[[pd.Series], TextRow]] = {
        "gains": _gain,
        "crossover": lambda row: _crossover(row, points_of(row)),
        "students": _student,
        "classes": lambda row: _class(row, points_of(row)),
        "effects": _effect,
        "noise": _noise,
        "labelers": _labeler,
        "filters": _filter,
        "backtest": _backtest,
    }
    tables = {}
    for name, describe in formats.items():
        table = getattr(results, name)
        tables[name] = table[[key for key in ARM if key in table]].join(text_table(table, describe))
    tables |= readable_law_tables(results.law) if results.law else {}
    return tables | (readable_paper_tables(results.paper) if results.paper else {})


def without_constants(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Drop those of `columns` that have the same value in every row."""
    constant = [key for key in columns if key in table and table[key].nunique() == 1]
    return table.drop(columns=constant)


def _remove_tables(folder: Path, names: list[str]) -> None:
    """An earlier run may have had another `compare`. Its tables are now stale."""
    for name in names:
        for path in folder.glob(f"{name}.*"):
            path.unlink()


def _caption(name: str, results: Results) -> str:
    if name in PAPER_TABLES:
        return f"{caption(name)} {heading(results.departures)}"
    partial = paragraph("conclusion.txt", "partial_table") if len(results.unfinished) else ""
    return f"{law_caption(name)} {partial}".strip() if name in LAW_TABLES else partial


def _gain(row: pd.Series) -> TextRow:
    return {
        "Gold labels": count(row.n_gold),
        "Weak labels": count(row.n_weak),
        "Weak labels used": count(row.n_weak_used),
        "Gold-only AUC": score(row.gold_only_auc),
        "AUC with weak labels": score(row.auc),
        "Gain": signed(row.gain),
        INTERVAL_HEADER: between(row.low, row.high, "+"),
        "Regime": row.regime,
    }


def _crossover(row: pd.Series, points: pd.DataFrame) -> TextRow:
    best, found = row.n_weak == "best", row.status == "found"
    curve = points if best else points[points.n_weak == int(row.n_weak)]
    return {
        "Weak labels": row.n_weak if best else count(int(row.n_weak)),
        "Crossover": crossover_text(row.status, row.estimate),
        "Between gold counts": f"{count(row.after)} and {count(row.before)}" if found else "",
        INTERVAL_HEADER: _crossover_interval(row, curve),
        f"Gain is under {NEGLIGIBLE_GAIN} from": crossover_text(row.fade_status, row.fade_estimate),
        **{
            f"At {factor:g} times the penalty": crossover_text(status, row[f"{name}_estimate"])
            for name, factor in OTHER_PENALTIES.items()
            if pd.notna(status := row[f"{name}_status"])
        },
    }


def _crossover_interval(row: pd.Series, points: pd.DataFrame) -> str:
    return gold_interval(row.low, row.high, points.n_gold.tolist()) or "needs more seeds"


def _student(row: pd.Series) -> TextRow:
    return {"Weak ceiling": score(row.weak_ceiling), "Scaling exponent β": score(row.beta, 2)}


def _class(row: pd.Series, points: pd.DataFrame) -> TextRow:
    return {
        "Class": row["class"],
        "Test images": count(row.n_test),
        "Crossover": crossover_text(row.status, row.estimate),
        INTERVAL_HEADER: _crossover_interval(row, points),
        "Gain at the smallest gold count": signed(row.first_gain),
        "Gain at the largest": signed(row.last_gain),
    }


def _effect(row: pd.Series) -> TextRow:
    return {
        "Change": f"{row.setting} from {row.against} to {row[row.setting]}",
        "Regime": row.regime,
        "Grid points": count(row.points),
        "Effect on the gain": signed(row.effect),
        INTERVAL_HEADER: between(row.low, row.high, "+"),
    }


def _noise(row: pd.Series) -> TextRow:
    return {
        "Weak labels": count(row.n_weak),
        "Regime": row.regime,
        "Trained with": CONTROLS[row.control],
        "AUC": score(row.auc),
        "Change in AUC": signed(row.step),
        INTERVAL_HEADER: between(row.low, row.high, "+"),
        "Cause of the change": step_title(row),
    }


def _labeler(row: pd.Series) -> TextRow:
    return {
        "Positive answer": row.positive,
        "Threshold": str(row.threshold),
        "Accuracy": score(row.accuracy),
        "AUC": score(row.auc),
        "Task AUC": score(row.task_auc),
        "Test images": count(row.n_test),
    }


def _filter(row: pd.Series) -> TextRow:
    return {
        "Share kept": percent(row.coverage),
        "Accuracy": score(row.accuracy),
        "Kept labels": row.balance,
    }


def _backtest(row: pd.Series) -> TextRow:
    rules = zip(_RULE_TITLES, RULES, strict=True)
    return {
        "Students": row.students,
        "Gold labels": row.gold,
        "Draws": count(row.draws),
        "Decisive": percent(row.decisive),
        "Decisive where it matters": percent(row.decisive_if_clear),
        "Wrong": percent(row.wrong),
        **{f"Regret: {title}": score(row[f"regret_{rule}"], 4) for title, rule in rules},
        "Forecast coverage": percent(row.covered),
        "Gain of the pick (draws)": (
            f"{signed(row.pick_gain)} ({count(row.picks)})" if row.picks else ""
        ),
    }
