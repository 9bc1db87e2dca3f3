"""The paper's tables for people to read, with the published values in columns of their own."""

import math
from collections import Counter

import pandas as pd

from goldcross.paper import published
from goldcross.report.numbers import (
    INTERVAL_HEADER,
    TextRow,
    between,
    count,
    crossover_text,
    score,
    signed,
    text_table,
    with_interval,
)
from goldcross.report.render import paragraph

_MARKS = {"helps": " ▲", "hurts": " ▼"}
_VERDICTS = ("reproduced", "not reproduced", "inconclusive", "not run")


def caption(table: str) -> str:
    return paragraph("paper.txt", "caption", table)


def heading(departures: list[str]) -> str:
    """Says whether the run is a reproduction of the paper, and if not, how it differs."""
    return paragraph("paper.txt", "heading", departures)


def verdict_counts(claims: pd.DataFrame) -> str:
    """A sentence that says how many of the paper's claims got each verdict."""
    counts = Counter(claims.verdict)
    found = [(verdict, counts[verdict]) for verdict in _VERDICTS if counts[verdict]]
    return paragraph("paper.txt", "verdict_counts", len(claims), found)


def readable_paper_tables(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    return {
        "claims": text_table(tables["claims"], _claim),
        "table-1": _table_1(tables["table-1"]),
        "table-2": text_table(tables["table-2"], _noise),
        "table-3": text_table(tables["table-3"], _student),
        "table-4": _table_4(tables["table-4"]),
        "table-labelers": text_table(tables["table-labelers"], _labeler),
    }


def _claim(row: pd.Series) -> TextRow:
    def number(value: float) -> str:
        if pd.isna(value) or value == math.inf:
            return ""
        return {"gold": count(value), "ratio": f"{value:.2f}"}.get(row.unit) or score(value)

    def span(low: float, high: float) -> str:
        open_below = low == -math.inf or (low == 0 and row.unit != "auc")
        if open_below:
            return "any" if high == math.inf else f"under {number(high)}"
        return f"over {number(low)}" if high == math.inf else f"{number(low)} to {number(high)}"

    return {
        "Claim": row.claim,
        "Published": row.published.replace("-", "\N{MINUS SIGN}"),
        "Accepted range": span(row.range_low, row.range_high),
        "Measured": number(row.measured),
        INTERVAL_HEADER: "" if pd.isna(row.low) else span(row.low, row.high),
        "Verdict": row.verdict,
        "Measured with": ", ".join(
            f"{key} {row[key]}" for key in ("recipe", "labeler") if row[key]
        ),
        "Remark": row.remark,
    }


def _table_1(table: pd.DataFrame) -> pd.DataFrame:
    measured, paper = table.dropna(subset="auc"), table.dropna(subset="published_auc")
    columns = {}
    for n_weak, rows in measured.set_index("n_gold").groupby("n_weak"):
        marks = rows.regime.map(lambda regime: _MARKS.get(regime, ""))
        columns[f"{count(n_weak)} weak"] = rows.auc.map(score) + marks
    comparable = measured[measured.n_weak <= published.MOST_WEAK]
    columns["Best gain"] = comparable.groupby("n_gold").gain.max().map(signed)
    for n_weak, rows in paper.set_index("n_gold").groupby("n_weak"):
        columns[f"Published: {count(n_weak)} weak"] = rows.published_auc.map(score)
    columns["Published: best gain"] = paper.groupby("n_gold").published_best_gain.max().map(signed)
    return _by_gold_count(columns)


def _table_4(table: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for prefix, title in (("", ""), ("published_", "Published: ")):
        for network, rows in table.set_index("n_gold").groupby("network"):
            mean, deviation = rows[f"{prefix}auc"].map(score), rows[f"{prefix}deviation"].map(score)
            columns[f"{title}{network}"] = mean + deviation.map(lambda text: text and f" ± {text}")
    return _by_gold_count(columns)


def _by_gold_count(columns: dict[str, pd.Series]) -> pd.DataFrame:
    table = pd.DataFrame(columns).sort_index().fillna("")
    return table.rename(index=count).reset_index(names="Gold labels")


def _noise(row: pd.Series) -> TextRow:
    return {
        "Gold labels": count(row.n_gold),
        "Weak labels": "" if pd.isna(row.n_weak) else count(row.n_weak),
        "Labeler": score(row.structured),
        "Random flips": score(row.random),
        "Gap": signed(row.gap),
        INTERVAL_HEADER: between(row.low, row.high, "+"),
        "Regime": row.regime,
        "Published: labeler": score(row.published_structured),
        "Published: random flips": score(row.published_random),
        "Published: gap": signed(row.published_gap),
        "Published: regime": row.published_regime,
    }


def _student(row: pd.Series) -> TextRow:
    size = row.published_million_parameters
    return {
        "Student": row.student or f"{row.network} (not run)",
        "Weak ceiling": score(row.ceiling),
        INTERVAL_HEADER: between(row.ceiling_low, row.ceiling_high),
        "Crossover": crossover_text(row.crossover_status, row.crossover_estimate),
        "β": score(row.beta, 2),
        "Published: parameters": "" if pd.isna(size) else f"{size:.0f}M",
        "Published: ceiling": score(row.published_ceiling),
        "Published: crossover": row.published_crossover,
        "Published: β": row.published_beta,
    }


def _labeler(row: pd.Series) -> TextRow:
    return {
        "Data set": row.dataset or f"{published.DATASETS[row.experiment]} (not run)",
        "Labeler": row.labeler,
        "Accuracy": score(row.accuracy),
        "AUC": score(row.auc),
        "Task AUC": score(row.task_auc),
        "Weak ceiling": score(row.ceiling),
        "Ceiling minus the first labeler's": with_interval(row, "shift", "+"),
        "Published: accuracy": score(row.published_accuracy),
        "Published: AUC": score(row.published_auc, 2),
        "Published: task AUC": score(row.published_task_auc, 2),
    }
