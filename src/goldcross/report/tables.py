"""Tables for people to read: in the report, and as Markdown and LaTeX."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from goldcross.analysis.frames import ARM, select
from goldcross.analysis.study import NEGLIGIBLE_GAIN
from goldcross.files import Location, write_text
from goldcross.report.results import Results
from goldcross.report.words import count, interval

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "[": "{[}", "*": "{*}"}
_LATEX |= {"\N{MINUS SIGN}": "$-$", "β": r"$\beta$"} | {mark: f"\\{mark}" for mark in "&%$#_{}"}


def write_tables(outputs: list[Location]) -> None:
    """Each output's name says which table it is, and in which format."""
    tables = readable_tables(Results.load(Path(outputs[0]).parent))
    for path in map(Path, outputs):
        table = tables[path.stem]
        constant = [key for key in ARM[3:] if key in table and table[key].nunique() == 1]
        write = as_markdown if path.suffix == ".md" else as_latex
        write_text(path, write(table if path.stem == "filters" else table.drop(columns=constant)))


def readable_tables(results: Results) -> dict[str, pd.DataFrame]:
    """Every cell as text. The columns that name an arm keep their names."""
    formats = {
        "gains": _gain,
        "crossover": lambda row: _crossover(row, select(results.gains, row[ARM].to_dict())),
        "students": lambda row: {
            "Weak ceiling": _score(row.weak_ceiling),
            "β": _score(row.beta, 2),
        },
        "labelers": _labeler,
        "filters": _filter,
    }
    tables = {}
    for name, describe in formats.items():
        frame = getattr(results, name)
        described = pd.DataFrame([describe(row) for _, row in frame.iterrows()])
        tables[name] = frame[[key for key in ARM if key in frame]].join(described)
    return tables


def _score(value: float, digits: int = 3, sign: str = "") -> str:
    return "" if pd.isna(value) else f"{value:{sign}.{digits}f}".replace("-", "\N{MINUS SIGN}")


def _gain(row: Any) -> dict[str, str]:
    ends = [_score(end, sign="+") for end in (row.low, row.high)]
    return {
        "Gold": count(row.n_gold),
        "Weak": count(row.n_weak),
        "Used": count(row.n_weak_used),
        "Gold-only AUC": _score(row.gold_only_auc),
        "AUC with weak": _score(row.auc),
        "Gain": _score(row.gain, sign="+"),
        "90% interval": " to ".join(filter(None, ends)),
        "Regime": row.regime,
    }


def _crossover(row: Any, points: pd.DataFrame) -> dict[str, str]:
    own = points if row.n_weak == "best" else points[points.n_weak == int(row.n_weak)]
    grid = own.n_gold.tolist()
    found = row.status == "found"
    fade = count(row.fade_estimate) if row.fade_status == "found" else row.fade_status
    return {
        "Weak": row.n_weak if row.n_weak == "best" else count(int(row.n_weak)),
        "Crossover": count(row.estimate) if found else row.status,
        "Between": f"{count(row.after)} and {count(row.before)}" if found else "",
        "90% interval": interval(row.low, row.high, grid),
        f"Gain under {NEGLIGIBLE_GAIN} from": fade,
    }


def _labeler(row: Any) -> dict[str, str]:
    return {
        "Positive": row.positive,
        "Threshold": str(row.threshold),
        "Accuracy": _score(row.accuracy),
        "AUC": _score(row.auc),
        "Task AUC": _score(row.task_auc),
        "Test images": count(row.n_test),
    }


def _filter(row: Any) -> dict[str, str]:
    return {
        "Coverage": f"{row.coverage:.0%}",
        "Accuracy": _score(row.accuracy),
        "Kept labels": row.balance,
    }


def _lines(table: pd.DataFrame) -> list[list[str]]:
    rows = [table.columns.tolist(), *table.to_numpy().tolist()]
    return [[" ".join(str(cell).split()) for cell in row] for row in rows]


def as_markdown(table: pd.DataFrame) -> str:
    header, *body = ([re.sub(r"([\\`*_\[\]<>|&$~])", r"\\\1", c) for c in r] for r in _lines(table))
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *body])


def as_latex(table: pd.DataFrame) -> str:
    """A booktabs table."""
    escapes = str.maketrans(_LATEX)
    header, *body = (" & ".join(c.translate(escapes) for c in r) + r" \\" for r in _lines(table))
    start = rf"\begin{{tabular}}{{{'l' * table.shape[1]}}}"
    return "\n".join(
        [start, r"\toprule", header, r"\midrule", *body, r"\bottomrule", "\\end{tabular}\n"]
    )
