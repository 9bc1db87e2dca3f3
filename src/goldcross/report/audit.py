"""What `audit` hands the user: the suspect labels, a gallery of them, and the labelers' noise."""

from pathlib import Path
from typing import Any

import pandas as pd

from goldcross.analysis.frames import rows_by_dataset, select, write_frame
from goldcross.audit.lists import GOLD
from goldcross.base.files import Settings, read_json, write_text
from goldcross.data.dataset import Dataset
from goldcross.report.gallery import with_pictures
from goldcross.report.render import render
from goldcross.report.words import score

_SHOWN = 56
_SUSPECTS = "audit.csv"
_LEADING = {
    "suspects": ["image", "given", "suggested", "source", "flagged", "suspicion", "position"],
    "precision": ["source"],
    "flips": ["labeler", "answer"],
    "transitions": ["labeler", "truth", "answer"],
}


def write_audit(spec: Settings, inputs: Settings, folder: Path, results: Path) -> None:
    """Write into `folder` what will be moved to `results`."""
    found = dict(zip(spec["datasets"], map(read_json, inputs["findings"]), strict=True))
    tables = {name: rows_by_dataset(found, name, leading) for name, leading in _LEADING.items()}
    suspects = tables["suspects"].sort_values(["flagged", "suspicion"], ascending=False)
    tables["suspects"] = suspects.drop(columns="position")
    tables["precision"] = tables["precision"].astype({"n_checked": "Int64"})
    for name, table in tables.items():
        write_frame(table, folder / (_SUSPECTS if name == "suspects" else f"audit/{name}.csv"))

    shown = []
    for name, labels, pixels in zip(found, inputs["labels"], inputs["pixels"], strict=True):
        lists, dataset = [], Dataset.load(labels)
        for summary in found[name]["precision"]:
            own = select(suspects, {"dataset": name, "source": summary["source"], "flagged": True})
            flips = [row for row in found[name]["flips"] if row["labeler"] == summary["source"]]
            lists.append(
                summary
                | {"gold": summary["source"] == GOLD, "flips": pd.DataFrame(map(_flips, flips))}
                | {"p": flips[0]["p_dependence"] if flips else None}
                | {"images": with_pictures(own.head(_SHOWN), dataset, pixels)}
            )
        shown.append({"name": name, "lists": lists, "unlike_pool": found[name]["unlike_pool"]})
    content = {"study": spec["study"], "datasets": shown, "table": results / _SUSPECTS}
    write_text(folder / "audit/images.html", render("audit.html", content))
    write_text(folder / "audit.txt", render("audit.txt", content))


def _flips(row: Any) -> dict[str, str]:
    def ranged(key: str) -> str:
        value, low, high = (score(row[f"{key}{end}"], 2) for end in ("", "_low", "_high"))
        return f"{value} ({low} to {high})" if value else "unknown"

    titles = {"Given wrongly": "rho0", "Missed": "rho1", "Threshold": "threshold"}
    return {"Answer": row["answer"]} | {
        title: ranged(key) for title, key in titles.items() if key in row
    }
