"""AUC and gain against gold count: of each arm, and of arms that differ in one way."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from goldcross.analysis.frames import ARM, arms, even_grid, select
from goldcross.base.files import Settings
from goldcross.labeling.methods import PROBE
from goldcross.report import drawing
from goldcross.report.results import Results
from goldcross.report.words import arm_slug, arm_title, count

_VARIED = ["projection", "recipe", "method"]
_PROBE = "linear probe"


def curves_name(arm: Settings) -> str:
    return f"curves+{arm_slug(arm)}"


def curve_figures(results: Results) -> Iterator[tuple[str, Figure]]:
    for arm, cells in arms(results.cells):
        if (cells.n_gold > 0).any():
            yield curves_name(arm), _figure(arm, cells, results)


def _figure(arm: Settings, cells: pd.DataFrame, results: Results) -> Figure:
    gains = select(results.gains, arm)
    figure = Figure(figsize=(8, 3.9), layout="constrained")
    panels = figure.subplots(1, 2 if len(gains) else 1, sharex=True, squeeze=False)[0]
    styles = drawing.styles_for(np.unique(cells.n_weak))
    for n_weak, style in styles.items():
        own = cells[cells.n_weak == n_weak]
        label = _PROBE if n_weak and arm["method"] == PROBE else drawing.weak_label(n_weak)
        drawing.draw_auc(panels[0], own, label, style)
        if len(alone := own[own.n_gold == 0]):
            label = f"{count(n_weak)} weak only"
            panels[0].axhline(alone.auc.mean(), color=style["color"], linestyle=":", label=label)
    for auc in select(results.labelers, arm).task_auc if arm["control"] == "none" else ():
        drawing.draw_labeler(panels[0], auc)
    if arm["method"] != PROBE:
        probe = select(results.cells, arm | {"method": PROBE})
        drawing.draw_auc(panels[0], probe, _PROBE, {"color": "0.5", "linestyle": "-."})
    if len(gains):
        lines = {drawing.weak_label(n): points for n, points in gains.groupby("n_weak")}
        drawing.draw_gains(panels[1], lines, [styles[n] for n in np.unique(gains.n_weak)])
        best = select(results.crossover, arm).query("n_weak == 'best'").iloc[0]
        for panel in panels:
            _draw_crossover(panel, best, gains)
    for panel in panels:
        drawing.gold_axis(panel, cells.n_gold)
    sns.despine(figure)
    handles = (
        drawing.legend_of(panels[:1]) + [drawing.tie_key()] * (gains.regime == "tie").any().item()
    )
    figure.legend(handles=handles, loc="outside lower center", ncols=5, frameon=False)
    figure.suptitle(arm_title(arm), fontsize="medium", wrap=True)
    return figure


def _draw_crossover(panel: Axes, row: pd.Series, gains: pd.DataFrame) -> None:
    if row.status != "found":
        return
    panel.axvline(row.estimate, color="0.4", linewidth=1, label=f"crossover, {count(row.estimate)}")
    if pd.notna(row.low):
        ends = np.clip([row.low, row.high], gains.n_gold.min() / 2, gains.n_gold.max() * 2)
        panel.axvspan(*ends, color="0.93", zorder=0, label="its 90% interval")


def variant_figures(results: Results) -> Iterator[tuple[str, Figure]]:
    shared = [key for key in ARM if key not in _VARIED]
    for values, gains in results.gains.query("control == 'none'").groupby(shared, sort=False):
        if len(gains.groupby(_VARIED)) > 1:
            arm = dict(zip(shared, values, strict=True)) | dict.fromkeys(_VARIED, "")
            yield f"variants+{arm_slug(arm)}", _variants(arm, gains, results)


def _variants(arm: Settings, gains: pd.DataFrame, results: Results) -> Figure:
    varied = [key for key in _VARIED if gains[key].nunique() > 1]
    lines = {}
    for _, own in gains.groupby(_VARIED):
        row = select(results.crossover, own.iloc[0][ARM].to_dict()).iloc[-1]
        where = f"at {count(row.estimate)}" if row.status == "found" else row.status
        label = f"{', '.join(f'{key} {row[key]}' for key in varied)}: crossover {where}"
        lines[label] = own.loc[even_grid(own).groupby("n_gold").gain.idxmax()]
    figure = Figure(figsize=(8, 4.2), layout="constrained")
    panel = figure.subplots()
    drawing.draw_gains(panel, lines, list(drawing.styles_for(lines).values()))
    drawing.gold_axis(panel, gains.n_gold)
    panel.set(ylabel="Gain in AUC, at the best weak count")
    sns.despine(figure)
    handles = [*drawing.legend_of([panel]), drawing.tie_key()]
    figure.legend(handles=handles, loc="outside lower center", ncols=2, frameon=False)
    figure.suptitle(arm_title(arm), fontsize="medium", wrap=True)
    return figure
