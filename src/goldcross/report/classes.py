"""Each class's crossover, and its gain at both ends of the grid."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from goldcross.analysis.frames import ARM, select
from goldcross.base.files import Settings
from goldcross.report import drawing
from goldcross.report.results import Results
from goldcross.report.words import arm_slug, arm_title, count

_BEYOND = 1.5  # How far outside the grid an open end is drawn.
_MARKERS = {"found": "o", "below grid": "<", "above grid": ">"}
_MAX_INCHES = 40


def classes_name(arm: Settings) -> str:
    return f"classes+{arm_slug(arm)}"


def class_figures(results: Results) -> Iterator[tuple[str, Figure]]:
    for values, classes in results.classes.groupby(ARM, sort=False):
        arm = dict(zip(ARM, values, strict=True))
        yield classes_name(arm), _figure(arm, classes, np.unique(select(results.gains, arm).n_gold))


def _figure(arm: Settings, classes: pd.DataFrame, grid: np.ndarray) -> Figure:
    left, right = grid[0] / _BEYOND, grid[-1] * _BEYOND
    beyond = classes.status.map({"below grid": left, "above grid": right})
    classes = classes.assign(x=classes.estimate.fillna(beyond))
    classes = classes.sort_values(["x", "first_gain"]).reset_index()
    height = min(_MAX_INCHES, 1.9 + 0.22 * len(classes))
    figure = Figure(figsize=(8, height), layout="constrained")
    where, gains = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))

    ends = (classes[end].astype(float).replace({0: left, np.inf: right}) for end in ("low", "high"))
    where.hlines(classes.index, *ends, color="0.65", linewidth=1, label="90% interval")
    for status, own in classes.groupby("status"):
        label = "crossover" if status == "found" else status
        marker = _MARKERS[str(status)]
        where.plot(own.x, own.index, marker, color="0.15", label=label)
    drawing.gold_axis(where, grid)
    where.set(xlim=(left / 1.1, right * 1.1), ylim=(-0.7, len(classes) - 0.3))
    names = [f"{row['class']} ({count(row.n_test)})" for _, row in classes.iterrows()]
    where.set_yticks(classes.index, names)
    where.set(ylabel="Class (test images)")

    gains.axvline(0, color="0.25", linewidth=1)
    styles = drawing.styles_for(["first_gain", "last_gain"])
    for (column, style), n_gold in zip(styles.items(), grid[[0, -1]], strict=True):
        label = f"at {count(n_gold)} gold"
        gains.plot(classes[column], classes.index, linestyle="", label=label, **style)
    gains.set(xlabel="Gain in the class's AUC")
    sns.despine(figure)
    handles = drawing.legend_of([where, gains])
    figure.legend(handles=handles, loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle(arm_title(arm), fontsize="medium", wrap=True)
    return figure
