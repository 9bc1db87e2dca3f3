"""The paper's tables for people to read, with its own figures in columns of their own."""

import math
from collections import Counter
from typing import Any

import pandas as pd

from goldcross.paper import published
from goldcross.report.words import between, count, score

CAPTIONS = {
    "claims": "The paper's claims. One is reproduced where its 90% interval lies inside the range, "
    "and not reproduced where it lies outside. The ranges are goldcross's own.",
    "table-1": "Table 1: PCam's mean AUC by gold and weak count. ▲ marks where weak labels help, "
    "and ▼ where they hurt; the rest tie, or have one seed. "
    "Best gains are over weak counts up to 50,000. The paper prints −0.017 at 100, "  # noqa: RUF001
    "where its own row gives −0.013.",  # noqa: RUF001
    "table-2": "Table 2: PCam's mean AUC with the labeler's labels, and with random flips at its "
    "error rate. The paper uses 50,000 weak labels.",
    "table-3": "Table 3: each student's weak ceiling (its best AUC with weak labels and at most 50 "
    "gold ones), crossover and scaling exponent β, on PCam.",
    "table-4": "Table 4: the DenseNets on PCam's gold labels alone, as mean ± deviation of seeds.",
    "table-labelers": "The labelers, on the test split. Accuracy and AUC are on their own "
    "question, and task AUC after projection. The paper's figures are BiomedCLIP's.",
}
_MARKS = {"helps": " ▲", "hurts": " ▼"}


def heading(departures: list[str]) -> str:
    if not departures:
        return "This run has the paper's experiments and labelers, on the whole data sets."
    return f"No reproduction. This run has {'; '.join(departures)}."


def tally(claims: pd.DataFrame) -> str:
    counts = Counter(claims.verdict)
    order = ("reproduced", "not reproduced", "inconclusive", "not run")
    found = ", ".join(f"{counts[verdict]} {verdict}" for verdict in order if counts[verdict])
    return f"Of the paper's {len(claims)} claims: {found}."


def readable_paper_tables(tables: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    by_row = {"claims": _claim, "table-2": _noise, "table-3": _student, "table-labelers": _labeler}
    readable = {
        name: pd.DataFrame([describe(row) for _, row in tables[name].iterrows()])
        for name, describe in by_row.items()
    }
    return readable | {"table-1": _grid(tables["table-1"]), "table-4": _ladder(tables["table-4"])}


def _claim(row: Any) -> dict[str, str]:
    def number(value: float) -> str:
        if pd.isna(value) or value == math.inf:
            return ""
        return {"gold": count(value), "ratio": f"{value:.2f}"}.get(row.unit) or score(value)

    def span(low: float, high: float) -> str:
        no_low = low == -math.inf or (low == 0 and row.unit != "auc")
        if no_low:
            return "any" if high == math.inf else f"under {number(high)}"
        return f"over {number(low)}" if high == math.inf else f"{number(low)} to {number(high)}"

    return {
        "Claim": row.claim,
        "Published": row.published.replace("-", "\N{MINUS SIGN}"),
        "Range": span(row.range_low, row.range_high),
        "Measured": number(row.measured),
        "90% interval": "" if pd.isna(row.low) else span(row.low, row.high),
        "Verdict": row.verdict,
        "Remark": row.remark,
    }


def _grid(table: pd.DataFrame) -> pd.DataFrame:
    measured, theirs = table.dropna(subset="auc"), table.dropna(subset="published_auc")
    columns = {}
    for n_weak, own in measured.set_index("n_gold").groupby("n_weak"):
        marks = own.regime.map(lambda regime: _MARKS.get(regime, ""))
        columns[f"{count(n_weak)} weak"] = own.auc.map(score) + marks
    columns["Best gain"] = (
        measured[measured.n_weak <= published.MOST_WEAK].groupby("n_gold").gain.max().map(_signed)
    )
    for n_weak, own in theirs.set_index("n_gold").groupby("n_weak"):
        columns[f"Published: {count(n_weak)} weak"] = own.published_auc.map(score)
    columns["Published: best gain"] = (
        theirs.groupby("n_gold").published_best_gain.max().map(_signed)
    )
    return _by_gold(columns)


def _ladder(table: pd.DataFrame) -> pd.DataFrame:
    columns = {}
    for prefix, title in (("", ""), ("published_", "Published: ")):
        for network, own in table.set_index("n_gold").groupby("network"):
            mean, deviation = own[f"{prefix}auc"].map(score), own[f"{prefix}deviation"].map(score)
            columns[f"{title}{network}"] = mean + deviation.map(lambda text: text and f" ± {text}")
    return _by_gold(columns)


def _by_gold(columns: dict[str, pd.Series]) -> pd.DataFrame:
    table = pd.DataFrame(columns).sort_index().fillna("")
    return table.rename(index=count).reset_index(names="Gold")


def _signed(value: float) -> str:
    return score(value, sign="+")


def _noise(row: Any) -> dict[str, str]:
    return {
        "Gold": count(row.n_gold),
        "Weak": "" if pd.isna(row.n_weak) else count(row.n_weak),
        "Labeler": score(row.structured),
        "Random": score(row.random),
        "Gap": _signed(row.gap),
        "90% interval": between(row.low, row.high, sign="+"),
        "Regime": row.regime,
        "Published: labeler": score(row.published_structured),
        "Published: random": score(row.published_random),
        "Published: gap": _signed(row.published_gap),
        "Published: regime": row.published_regime,
    }


def _student(row: Any) -> dict[str, str]:
    size = row.published_million_parameters
    found = row.crossover_status == "found"
    return {
        "Student": row.student or f"{row.network} (not run)",
        "Weak ceiling": score(row.ceiling),
        "90% interval": between(row.ceiling_low, row.ceiling_high),
        "Crossover": count(row.crossover_estimate) if found else row.crossover_status,
        "β": score(row.beta, 2),
        "Published: parameters": "" if pd.isna(size) else f"{size:.0f}M",
        "Published: ceiling": score(row.published_ceiling),
        "Published: crossover": row.published_crossover,
        "Published: β": row.published_beta,
    }


def _labeler(row: Any) -> dict[str, str]:
    ends = between(row.shift_low, row.shift_high, sign="+")
    return {
        "Data": row.dataset or f"{published.DATASETS[row.experiment]} (not run)",
        "Labeler": row.labeler,
        "Accuracy": score(row.accuracy),
        "AUC": score(row.auc),
        "Task AUC": score(row.task_auc),
        "Weak ceiling": score(row.ceiling),
        "Its shift": _signed(row["shift"]) + (ends and f" ({ends})"),
        "Published: accuracy": score(row.published_accuracy),
        "Published: AUC": score(row.published_auc, 2),
        "Published: task AUC": score(row.published_task_auc, 2),
    }
