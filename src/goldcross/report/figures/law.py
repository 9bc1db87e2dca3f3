"""The test of the paper's central claim: predicted crossovers, harm, and the methods against it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from goldcross.analysis.frames import STUDENT
from goldcross.paper.law import CONTROL, FACTOR, QUALITIES, REAL
from goldcross.report import drawing
from goldcross.report.law_tables import QUALITY_TITLES
from goldcross.report.results import Results

NAMES = ("law", "law-harm", "law-methods")
_STYLES = drawing.styles_for(["few labels", "degraded images", "shifted subset", "many labels"])
_STYLES |= {REAL: {"color": "0.1", "marker": "*"}, CONTROL: {"color": "0.7", "marker": "."}}
_BEYOND = 1.4  # A crossover outside the grid is drawn this factor beyond its end.
_PANEL_INCHES = 2.9


def draw(results: Results) -> Iterator[tuple[str, Figure]]:
    drawn = {"law-labelers": _crossovers, "law-harm": _harm, "law-methods": _methods}
    for name, (table, make) in zip(NAMES, drawn.items(), strict=True):
        if results.law and len(results.law[table]):
            yield name, make(results.law[table])


def _rows_of_panels(
    table: pd.DataFrame, columns: int, width: float
) -> tuple[Figure, list[tuple[np.ndarray, pd.DataFrame]]]:
    """A figure with a row of panels for each student, and that student's rows of the table."""
    students = table.groupby(STUDENT, sort=False)
    figure, rows = drawing.new_figure(width, 0.6 + _PANEL_INCHES * len(students)), []
    parts = figure.subfigures(len(students), squeeze=False)[:, 0]
    for part, ((dataset, student, recipe, _), own) in zip(parts, students, strict=True):
        part.suptitle(f"{dataset}: {student}, recipe {recipe}", fontsize="medium")
        rows.append((part.subplots(1, columns, sharey=True, squeeze=False)[0], own))
    return figure, rows


def _family_legend(table: pd.DataFrame) -> list[Line2D]:
    present = (family for family in _STYLES if family in set(table.family))
    return [
        Line2D([], [], ls="", label=own, color=_STYLES[own]["color"], marker=_STYLES[own]["marker"])
        for own in present
    ]


def _crossovers(table: pd.DataFrame) -> Figure:
    qualities = [name for name in QUALITIES if name in set(table.quality)]
    figure, rows = _rows_of_panels(table, len(qualities), 0.4 + _PANEL_INCHES * len(qualities))
    for panels, own in rows:
        for panel, quality in zip(panels, qualities, strict=True):
            ends = own.first_gold.min() / _BEYOND, own.last_gold.max() * _BEYOND
            _draw_crossovers(panel, own[own.quality == quality], *ends)
            panel.set(xlabel=f"Predicted from the\n{QUALITY_TITLES[quality]}")
        panels[0].set(ylabel="Measured crossover,\nin gold labels")
    return drawing.finish(figure, "", [*_family_legend(table)], columns=3)


def _draw_crossovers(panel: Axes, rows: pd.DataFrame, low: float, high: float) -> None:
    limits = np.array([low / 1.2, high * 1.2])
    panel.fill_between(limits, limits / FACTOR, limits * FACTOR, color="0.93", linewidth=0)
    panel.plot(limits, limits, **drawing.ZERO_LINE)
    for family, style in reversed(_STYLES.items()):
        own = rows[rows.family == family]
        at = own.filter(regex="^(measured|predicted)").astype(float).clip(low, high)
        beyond = at[["measured", "predicted"]].isin([low, high]).any(axis=1)
        if family != CONTROL:
            faint = style["color"], 0.3
            panel.vlines(at.predicted, at.measured_low, at.measured_high, faint, lw=0.7)
            panel.hlines(at.measured, at.predicted_low, at.predicted_high, faint, lw=0.7)
        size = 9 if family == REAL else 5
        for part, face in ((at[~beyond], style["color"]), (at[beyond], "white")):
            panel.plot(part.predicted, part.measured, ls="", ms=size, mfc=face, **style)
    panel.set(xscale="log", yscale="log", xlim=limits, ylim=limits)
    for axis in (panel.xaxis, panel.yaxis):
        axis.set_major_formatter("{x:,.0f}")


def _harm(table: pd.DataFrame) -> Figure:
    figure, rows = _rows_of_panels(table, 2, 8)
    for (by_quality, by_share), own in rows:
        for panel in (by_quality, by_share):
            panel.axhline(0, **drawing.ZERO_LINE)
        largest = own[own.n_weak == own.n_weak.max()]
        for family, points in largest.groupby("family"):
            style = _STYLES[family]
            by_quality.vlines(
                points.task_auc, points.low, points.high, color=style["color"], lw=0.7
            )
            by_quality.plot(points.task_auc, points.gain, ls="", **style)
        for (_, family), points in own.groupby(["labeler", "family"]):
            if len(points) > 1:
                by_share.plot(points.weak_share, points.gain, lw=0.8, ms=4, **_STYLES[family])
        by_quality.set(
            xlabel=f"Labeler's AUC, with {own.n_weak.max():,} weak labels",
            ylabel=f"Gain in AUC\nat {own.n_gold.max():,} gold labels",
        )
        by_share.set(xlabel="Weak share of the training set, by labeler", xlim=(0, 1))
        by_share.xaxis.set_major_formatter("{x:.0%}")
    return drawing.finish(figure, "", [*_family_legend(table)], columns=3)


def _methods(table: pd.DataFrame) -> Figure:
    figure, rows = _rows_of_panels(table, 2, 8)
    for panels, own in rows:
        order = list(dict.fromkeys(own.method))
        for panel, regime in zip(panels, ("helps", "hurts"), strict=True):
            points = own[own.regime == regime]
            heights = -points.method.map(order.index)
            panel.axvline(0, **drawing.ZERO_LINE)
            panel.hlines(heights, points.low, points.high, color="0.1", linewidth=1)
            panel.plot(points.gain, heights, "o", color="0.1")
            panel.set(xlabel=f"Gain in AUC where merge {regime}")
            panel.locator_params(axis="x", nbins=5)
            if points.empty:
                panel.set_xticks([])
                panel.set_title("No such point", y=0.5, fontsize="medium", backgroundcolor="white")
        panels[0].set_yticks(-np.arange(len(order)), order)
    return drawing.finish(figure, "", [])
