"""Tables for people to read: in the report, and as Markdown and LaTeX."""

from pathlib import Path
from typing import Any

import pandas as pd

from goldcross.analysis.frames import ARM, select
from goldcross.base.files import Location, Settings, write_text
from goldcross.core.gains import NEGLIGIBLE_GAIN
from goldcross.report import PAPER_CSVS
from goldcross.report.backtest import backtest_row
from goldcross.report.formats import as_latex, as_markdown
from goldcross.report.paper_tables import CAPTIONS, heading, readable_paper_tables
from goldcross.report.results import Results
from goldcross.report.words import CONTROLS, between, count, interval, noise_step, score


def write_tables(spec: Settings, outputs: list[Location]) -> None:
    """Each output's name says which table it is, and in which format."""
    results = Results.load(Path(outputs[0]).parent, spec["departures"])
    tables = readable_tables(results)
    for name in () if results.paper else PAPER_CSVS:  # Left from when the study was compared.
        for path in Path(outputs[0]).parent.glob(f"{name}.*"):
            path.unlink()
    partial = "Partial: arms that lack any cell are left out." if len(results.unfinished) else ""
    for path in map(Path, outputs):
        name, write = path.stem, as_markdown if path.suffix == ".md" else as_latex
        table = tables[name] if name == "filters" else without_constants(tables[name], ARM[3:])
        caption = f"{CAPTIONS[name]} {heading(results.departures)}" if name in CAPTIONS else partial
        write_text(path, write(table, caption))


def without_constants(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    return table.drop(
        columns=[key for key in columns if key in table and table[key].nunique() == 1]
    )


def readable_tables(results: Results) -> dict[str, pd.DataFrame]:
    """Every cell as text. The columns that name an arm keep their names."""
    formats = {
        "gains": _gain,
        "crossover": lambda row: _crossover(row, select(results.gains, row[ARM].to_dict())),
        "students": lambda row: {
            "Weak ceiling": score(row.weak_ceiling),
            "β": score(row.beta, 2),
        },
        "classes": lambda row: _class(row, select(results.gains, row[ARM].to_dict())),
        "effects": _effect,
        "noise": _noise,
        "labelers": _labeler,
        "filters": _filter,
        "backtest": backtest_row,
    }
    tables = {}
    for name, describe in formats.items():
        frame = getattr(results, name)
        described = pd.DataFrame([describe(row) for _, row in frame.iterrows()])
        tables[name] = frame[[key for key in ARM if key in frame]].join(described)
    return tables | (readable_paper_tables(results.paper) if results.paper else {})


def _gain(row: Any) -> dict[str, str]:
    return {
        "Gold": count(row.n_gold),
        "Weak": count(row.n_weak),
        "Used": count(row.n_weak_used),
        "Gold-only AUC": score(row.gold_only_auc),
        "AUC with weak": score(row.auc),
        "Gain": score(row.gain, sign="+"),
        "90% interval": between(row.low, row.high, sign="+"),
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
        "Accuracy": score(row.accuracy),
        "AUC": score(row.auc),
        "Task AUC": score(row.task_auc),
        "Test images": count(row.n_test),
    }


def _filter(row: Any) -> dict[str, str]:
    return {
        "Coverage": f"{row.coverage:.0%}",
        "Accuracy": score(row.accuracy),
        "Kept labels": row.balance,
    }


def _class(row: Any, points: pd.DataFrame) -> dict[str, str]:
    return {
        "Class": row["class"],
        "Test images": count(row.n_test),
        "Crossover": count(row.estimate) if row.status == "found" else row.status,
        "90% interval": interval(row.low, row.high, points.n_gold.tolist()),
        "Gain at the fewest gold": score(row.first_gain, sign="+"),
        "At the most": score(row.last_gain, sign="+"),
    }


def _effect(row: Any) -> dict[str, str]:
    return {
        "Change": f"{row.setting} {row[row.setting]}, from {row.against}",
        "Regime": row.regime,
        "Points": count(row.points),
        "Effect on the gain": score(row.effect, sign="+"),
        "90% interval": between(row.low, row.high, sign="+"),
    }


def _noise(row: Any) -> dict[str, str]:
    return {
        "Weak": count(row.n_weak),
        "Regime": row.regime,
        "Labels": CONTROLS[row.control],
        "AUC": score(row.auc),
        "Step": score(row.step, sign="+"),
        "90% interval": between(row.low, row.high, sign="+"),
        "It measures": noise_step(row),
    }
