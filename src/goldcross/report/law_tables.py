"""The tables and the sentences about the paper's central claim. Those are in `law.txt`."""

import math

import pandas as pd

from goldcross.analysis.frames import STUDENT
from goldcross.paper.law import ALL, CONTROL, FACTOR
from goldcross.report.numbers import (
    INTERVAL_HEADER,
    TextRow,
    between,
    count,
    gold_interval,
    percent,
    score,
    signed,
    text_table,
)
from goldcross.report.render import paragraph

QUALITY_TITLES = {
    "accuracy": "labeler's accuracy",
    "auc": "labeler's AUC",
    "student": "AUC on weak labels alone",
}


def law_caption(table: str) -> str:
    return paragraph("law.txt", "caption", table, FACTOR)


def law_answers(summary: pd.DataFrame) -> list[list[str]]:
    """For each student, a heading, and a sentence for each measure of quality."""
    answers = []
    for _, rows in summary.groupby(STUDENT, sort=False):
        together, families = rows[rows.family == ALL], rows[~rows.family.isin([ALL, CONTROL])]
        lines = [paragraph("law.txt", "heading", row) for _, row in together[:1].iterrows()]
        for _, row in together.iterrows():
            failing = families[(families.quality == row.quality) & (families.verdict == "fails")]
            title, names = QUALITY_TITLES[row.quality], failing.family.tolist()
            lines.append(paragraph("law.txt", "answer", title, row, _factor(row), names))
        answers += [lines] if lines else []
    return answers


def readable_law_tables(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    formats = {"law": _family, "law-labelers": _labeler, "law-harm": _harm, "law-methods": _method}
    return {
        name: tables[name][STUDENT].join(text_table(tables[name], describe))
        for name, describe in formats.items()
    }


def _ratios(low: float, high: float) -> str:
    if pd.isna(low):
        return ""
    if high == math.inf:
        return f"{low:.1f} or more" if low else "any"
    return f"{low:.1f} to {high:.1f}" if low else f"up to {high:.1f}"


def _factor(row: pd.Series) -> str:
    interval = _ratios(row.factor_low, row.factor_high)
    return score(row.factor, 1) + (f" ({interval})" if interval else "")


def _family(row: pd.Series) -> TextRow:
    return {
        "Family": row.family,
        "Predicted from": QUALITY_TITLES[row.quality],
        "Verdict": row.verdict,
        "Labelers in the grid": f"{row.informative} of {row.labelers}",
        "Holds for": count(row.holds),
        "Fails for": count(row.fails),
        "Measured over predicted": score(row.ratio, 2),
        "Off by a factor of": _factor(row),
        "Regret": score(row.regret, 4),
    }


def _labeler(row: pd.Series) -> TextRow:
    def crossover(name: str) -> str:
        grid = [row.first_gold, row.last_gold]
        value = gold_interval(row[name], row[name], grid)
        interval = gold_interval(row[f"{name}_low"], row[f"{name}_high"], grid)
        return value if interval in ("", value) else f"{value} ({interval})"

    return {
        "Labeler": row.labeler,
        "Family": row.family,
        "Predicted from": f"{QUALITY_TITLES[row.quality]}, {score(row.value)}",
        "Predicted crossover": crossover("predicted"),
        "Measured crossover": crossover("measured"),
        "Verdict": row.verdict,
    }


def _harm(row: pd.Series) -> TextRow:
    return {
        "Labeler": row.labeler,
        "Task AUC": score(row.task_auc),
        "Gold labels": count(row.n_gold),
        "Weak share": percent(row.weak_share),
        "Gain": signed(row.gain),
        INTERVAL_HEADER: between(row.low, row.high, "+"),
    }


def _method(row: pd.Series) -> TextRow:
    return {
        "Where merge": row.regime,
        "Method": row.method,
        "Gain": signed(row.gain),
        INTERVAL_HEADER: between(row.low, row.high, "+"),
        "Points where it hurts": f"{row.still_hurts} of {row.points}",
    }
