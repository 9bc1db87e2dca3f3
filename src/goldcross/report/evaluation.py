"""The answer of `goldcross evaluate`: a page, and the same scores as a CSV table."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from goldcross.base.files import escape_formula, write_text
from goldcross.base.records import Row
from goldcross.core.head.scores import Interval
from goldcross.model.exported import Preprocessing
from goldcross.model.labelled import write_predictions
from goldcross.model.new_images import NewImages
from goldcross.report.assessment import Assessment, assess_new_images, class_table
from goldcross.report.render import data_url, render
from goldcross.report.score_plot import score_plot


class EvaluationFiles(NamedTuple):
    page: Path
    scores: Path
    predictions: Path

    @classmethod
    def at(cls, output: Path) -> EvaluationFiles:
        """`output` is the page, the table of scores, their name without a suffix, or a folder."""
        stem = output / "evaluation" if output.is_dir() else output
        stem = stem.with_suffix("") if stem.suffix in (".html", ".csv") else stem
        return cls(*(Path(f"{stem}{end}") for end in (".html", ".csv", "-images.csv")))


def write_evaluation(
    name: str, model: Preprocessing, new: NewImages, files: EvaluationFiles
) -> str:
    """Write the files, and return the answer to print. `name` is the model's, for the title."""
    assessed = assess_new_images(new.predictions, model.thresholds)
    plot = score_plot(assessed, "")
    content = {"assessed": assessed, "new": new, "sensitivity": model.sensitivity or 0}
    page = render(
        "evaluation.html",
        study=name,
        plot=plot and data_url(plot),
        classes=class_table(assessed),
        **content,
    )
    write_text(files.page, page)
    write_text(files.scores, pd.DataFrame(_rows(assessed), dtype=object).to_csv(index=False))
    write_predictions(files.predictions, [(new.predictions, {})])
    return render("evaluation.txt", **content)


def _rows(assessed: Assessment) -> list[Row]:
    """A row for each class. With several, a last row with no class gives their mean AUC."""
    rows: list[Row] = [
        {
            "class": escape_formula(own.name),
            "positives": own.positives,
            "negatives": own.negatives,
            **_columns("auc", own.auc),
            "threshold": own.threshold,
            **_columns("sensitivity", own.sensitivity),
            **_columns("specificity", own.specificity),
        }
        for own in assessed.classes
    ]
    return rows if len(rows) == 1 else [*rows, _columns("auc", assessed.auc)]


def _columns(name: str, found: Interval | None) -> Row:
    values = [round(own, 4) for own in vars(found).values()] if found else [None] * 3
    return dict(zip((name, f"{name}_low", f"{name}_high"), values, strict=True))
