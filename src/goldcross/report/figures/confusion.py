"""Each labeler's confusion matrix on the test split."""

from collections.abc import Iterator

import pandas as pd
import seaborn as sns
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from goldcross.report import drawing
from goldcross.report.results import Results

_MAX_ANNOTATED_CLASSES = 20


def name(dataset: str, labeler: str) -> str:
    return f"confusion+{dataset}+{labeler}"


def draw(results: Results) -> Iterator[tuple[str, Figure]]:
    for (dataset, labeler), entries in results.confusion.groupby(["dataset", "labeler"]):
        yield name(dataset, labeler), _figure(f"{dataset}: labeler {labeler}", entries)


def _figure(title: str, entries: pd.DataFrame) -> Figure:
    order = entries.truth.unique()
    shares, counts = (
        entries.pivot(index="truth", columns="answer", values=values).loc[order, order]
        for values in ("share", "count")
    )
    side = min(12, 2.4 + 0.22 * len(order) + 0.05 * max(map(len, order)))
    figure = drawing.new_figure(side + 0.9, side)
    FigureCanvasAgg(figure)  # seaborn needs a canvas to measure the tick labels.
    panel = sns.heatmap(
        shares,
        annot=counts if len(order) <= _MAX_ANNOTATED_CLASSES else None,
        fmt="d",
        cmap="Blues",
        vmin=0,
        vmax=1,
        square=True,
        xticklabels=True,
        yticklabels=True,
        cbar_kws={"label": "Share of the class's test images", "shrink": 0.8},
        ax=figure.subplots(),
    )
    several = "" if entries.exclusive.all() else "s (an image may have several)"
    panel.set(title=title, xlabel=f"Labeler's answer{several}", ylabel="Gold label")
    panel.tick_params(axis="y", labelrotation=0)
    return figure
