"""Each class's crossover, and its gain at the smallest and the largest gold count."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from goldcross.analysis.frames import ARM, Arm, select
from goldcross.report import drawing
from goldcross.report.numbers import INTERVAL_HEADER, count
from goldcross.report.results import Results
from goldcross.report.titles import arm_slug, arm_title

_OUTSIDE = 1.5  # A value that lies outside the grid is drawn this factor beyond the grid's end.
_MARKERS = {"found": "o", "below grid": "<", "above grid": ">"}
_MAX_INCHES = 40


def name(arm: Arm) -> str:
    return f"classes+{arm_slug(arm)}"


def draw(results: Results) -> Iterator[tuple[str, Figure]]:
    for values, classes in results.classes.groupby(ARM, sort=False):
        arm = dict(zip(ARM, values, strict=True))
        yield name(arm), _figure(arm, classes, np.unique(select(results.gains, arm).n_gold))


def _figure(arm: Arm, classes: pd.DataFrame, grid: np.ndarray) -> Figure:
    left, right = grid[0] / _OUTSIDE, grid[-1] * _OUTSIDE
    outside = classes.status.map({"below grid": left, "above grid": right})
    classes = classes.assign(x=classes.estimate.fillna(outside))
    classes = classes.sort_values(["x", "first_gain"]).reset_index()
    figure = drawing.new_figure(8, min(_MAX_INCHES, 1.9 + 0.22 * len(classes)))
    crossovers, gains = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))

    ends = (classes[end].astype(float).replace({0: left, np.inf: right}) for end in ("low", "high"))
    crossovers.hlines(classes.index, *ends, color="0.65", linewidth=1, label=INTERVAL_HEADER)
    for status, rows in classes.groupby("status"):
        label = "crossover" if status == "found" else status
        crossovers.plot(rows.x, rows.index, _MARKERS[status], color="0.15", label=label)
    drawing.gold_axis(crossovers, grid)
    crossovers.set(xlim=(left / 1.1, right * 1.1), ylim=(-0.7, len(classes) - 0.3))
    names = [f"{row['class']} ({count(row.n_test)})" for _, row in classes.iterrows()]
    crossovers.set_yticks(classes.index, names)
    crossovers.set(ylabel="Class (test images)")

    _draw_gains(gains, classes, grid)
    return drawing.finish(figure, arm_title(arm), drawing.legend_of(crossovers, gains))


def _draw_gains(panel: Axes, classes: pd.DataFrame, grid: np.ndarray) -> None:
    panel.axvline(0, **drawing.ZERO_LINE)
    styles = drawing.styles_for(["first_gain", "last_gain"])
    for (column, style), n_gold in zip(styles.items(), grid[[0, -1]], strict=True):
        label = f"gain at {count(n_gold)} gold labels"
        panel.plot(classes[column], classes.index, linestyle="", label=label, **style)
    panel.set(xlabel="Gain in the class's AUC")
