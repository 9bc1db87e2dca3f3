"""What `decide` hands the user: its tables, its plots, a page, and the next batch to label."""

import math
import os
from pathlib import Path
from typing import Any

import pandas as pd

from goldcross.analysis.frames import rows_by_dataset, select, write_frame
from goldcross.base.files import Settings, read_json, write_text
from goldcross.data.dataset import Dataset
from goldcross.report.drawing import save_figure, themed
from goldcross.report.forecast import forecast_figure
from goldcross.report.render import data_url, render
from goldcross.report.sheet import write_sheet
from goldcross.report.words import between, count, score

_MEASURED = {
    "Labeler": "labeler_auc",
    "Gold-only head": "cv_student_auc",
    "Merged head": "cv_merged_auc",
}
_LEADING = {
    "decision": ["labeler", "n_gold", "verdict", "p_helps", "labeler_auc", "student_auc"],
    "forecast": ["labeler"],
    "classes": ["labeler", "class"],
    "methods": ["method", "labeler", "cv_auc"],
}


def write_decision(spec: Settings, inputs: Settings, folder: Path, results: Path) -> None:
    """Write into `folder` what will be moved to `results`. Only the sheet goes straight there."""
    found = dict(zip(spec["datasets"], map(read_json, inputs["advice"]), strict=True))
    tables = {name: rows_by_dataset(found, name, leading) for name, leading in _LEADING.items()}
    details, shown = folder / "decision", []
    with themed():
        for name in ("forecast", "classes", "methods"):
            write_frame(tables[name], details / f"{name}.csv")
        for number, (name, advice) in enumerate(found.items()):
            own = {key: select(table, {"dataset": name}) for key, table in tables.items()}
            sheet = None
            if advice["batch"]:
                dataset, groups = Dataset.load(inputs["labels"][number]), spec["groups"][number]
                sheet = write_sheet(results / "to-label", name, advice["batch"], dataset, groups)
            shown.append(
                {"name": name, "student": spec["students"][number], "notes": advice["notes"]}
                | {
                    "labelers": [
                        _labeler(row, own, details) for _, row in own["decision"].iterrows()
                    ]
                }
                | {"methods": pd.DataFrame([_method(row) for _, row in own["methods"].iterrows()])}
                | {"sheet": sheet, "batch": len(advice["batch"])}
                | {"more_labels": sheet and _with_sheet(spec, number, sheet)}
            )
    write_frame(tables["decision"].astype({"labels_to_settle": "Int64"}), folder / "decision.csv")
    for name in ("decision.html", "decision.txt"):
        write_text(folder / name, render(name, {"study": spec["study"], "datasets": shown}))


def _with_sheet(spec: Settings, number: int, sheet: Path) -> list[str]:
    return list(
        dict.fromkeys([*spec["more_labels"][number], os.path.relpath(sheet, spec["study_folder"])])
    )


def _labeler(row: pd.Series, tables: dict[str, pd.DataFrame], folder: Path) -> Settings:
    forecast, classes = (
        select(tables[key], {"labeler": row.labeler}) for key in ("forecast", "classes")
    )
    name = f"forecast+{row.dataset}+{row.labeler}"
    save_figure(forecast_figure(row, forecast), folder, name)
    aucs = {"The labeler": "labeler_auc", "Gold only": "student_auc", "Gold and weak": "merged_auc"}
    last = forecast.iloc[-1]
    return {
        "row": row.astype(object).where(row.notna(), None),
        "chance": _chance(row.p_helps),
        "aucs": {title: _ranged(row, key) for title, key in aucs.items()}
        | {"Gain": _ranged(row, "gain", "+")},
        "budget": count(last.more),
        "bought": _ranged(last, "bought", "+"),
        "forecast": pd.DataFrame(
            {"More": count(point.more), "Gold": count(point.n_gold)} | _outlook(point)
            for _, point in forecast.iterrows()
        ),
        "classes": pd.DataFrame(
            {"Class": own["class"], "Gold": count(own.n_gold)}
            | {title: score(own[key]) for title, key in _MEASURED.items()}
            | _verdict(own)
            for _, own in classes.iterrows()
        ),
        "figure": data_url((folder / f"{name}.png").read_bytes()),
    }


def _outlook(row: Any) -> dict[str, str]:
    return {
        "Gold only": _ranged(row, "student_auc"),
        "Gold and weak": _ranged(row, "merged_auc"),
        **_verdict(row),
    }


def _verdict(row: Any) -> dict[str, str]:
    return {"Weak helps": _chance(row.p_helps), "Verdict": row.verdict}


def _method(row: Any) -> dict[str, str]:
    return {
        "Method": row.method,
        "Labeler": row.labeler if pd.notna(row.labeler) else "",
        "AUC of a linear head": score(row.cv_auc),
        "90% interval": between(row.low, row.high),
        "Picked": "picked" if row.picked else "",
    }


def _ranged(row: Any, key: str, sign: str = "") -> str:
    ends = between(row[f"{key}_low"], row[f"{key}_high"], sign)
    return f"{score(row[key], sign=sign)} ({ends})"


def _chance(probability: float) -> str:
    """Rounded toward a half, so that it never shows a mark that it has not reached."""
    percent = 50 + math.trunc(100 * probability - 50)
    return {1: "under 1%", 99: "over 99%"}.get(percent, f"{percent}%")
