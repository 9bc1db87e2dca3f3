"""Each arm's test AUC and gain, against the number of gold labels."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from goldcross.analysis.frames import Arm, arms, select
from goldcross.labeling.methods import PROBE
from goldcross.report import drawing
from goldcross.report.numbers import count
from goldcross.report.results import Results
from goldcross.report.titles import arm_slug, arm_title

_PROBE_LABEL = "linear probe"
_OWN_MODELS = {PROBE: _PROBE_LABEL, "head": "head"}


def name(arm: Arm) -> str:
    return f"curves+{arm_slug(arm)}"


def draw(results: Results) -> Iterator[tuple[str, Figure]]:
    for arm, cells in arms(results.cells):
        if (cells.n_gold > 0).any():
            yield name(arm), _figure(arm, cells, results)


def _figure(arm: Arm, cells: pd.DataFrame, results: Results) -> Figure:
    gains = select(results.gains, arm)
    figure = drawing.new_figure(8, 3.9)
    panels = figure.subplots(1, 2 if len(gains) else 1, sharex=True, squeeze=False)[0]
    styles = drawing.styles_for(np.unique(cells.n_weak))
    _draw_aucs(panels[0], arm, cells, styles)
    _draw_references(panels[0], arm, results)
    if len(gains):
        lines = {drawing.weak_label(n): points for n, points in gains.groupby("n_weak")}
        drawing.draw_gains(panels[1], lines, [styles[n] for n in np.unique(gains.n_weak)])
        best = select(results.crossover, arm).query("n_weak == 'best'").iloc[0]
        for panel in panels:
            _draw_crossover(panel, best, gains)
    for panel in panels:
        drawing.gold_axis(panel, cells.n_gold)
    legend = drawing.legend_of(panels[0])
    if (gains.regime == "tie").any():
        legend.append(drawing.tie_legend())
    return drawing.finish(figure, arm_title(arm), legend, columns=5)


def _draw_aucs(
    panel: Axes, arm: Arm, cells: pd.DataFrame, styles: dict[int, drawing.Style]
) -> None:
    for n_weak, style in styles.items():
        rows = cells[cells.n_weak == n_weak]
        label = _OWN_MODELS.get(arm["method"] if n_weak else "") or drawing.weak_label(n_weak)
        drawing.draw_auc(panel, rows, label, style)
        if len(weak_only := rows[rows.n_gold == 0]):
            label = f"{count(n_weak)} weak only"
            panel.axhline(weak_only.auc.mean(), color=style["color"], linestyle=":", label=label)


def _draw_references(panel: Axes, arm: Arm, results: Results) -> None:
    """Draw the labeler's own AUC, and the linear probe's if the study has one."""
    if arm["control"] == "none":
        for auc in select(results.labelers, arm).task_auc:
            drawing.draw_labeler(panel, auc)
    if arm["method"] != PROBE:
        probe = select(results.cells, arm | {"method": PROBE})
        drawing.draw_auc(panel, probe, _PROBE_LABEL, {"color": "0.5", "linestyle": "-."})


def _draw_crossover(panel: Axes, row: pd.Series, gains: pd.DataFrame) -> None:
    if row.status != "found":
        return
    label = f"crossover at {count(row.estimate)}"
    panel.axvline(row.estimate, color="0.4", linewidth=1, label=label)
    if pd.notna(row.low):
        ends = np.clip([row.low, row.high], gains.n_gold.min() / 2, gains.n_gold.max() * 2)
        panel.axvspan(*ends, color="0.93", zorder=0, label="its 90% interval")
