"""AUC and gain against gold count."""

from collections.abc import Iterator
from itertools import cycle

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from goldcross.analysis.frames import arms, select
from goldcross.files import Settings
from goldcross.report.results import Results
from goldcross.report.words import arm_slug, arm_title, count

_MAX_TICKS = 8
_DODGE = 1.04  # Keeps the bars of several weak counts from hiding each other.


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
    # Markers differ too, for print in grey.
    looks = zip(cycle(sns.color_palette("colorblind")), cycle("osD^vP"))
    styles = {
        n: {"color": c, "marker": m}
        for n, (c, m) in zip(np.unique(cells.n_weak), looks, strict=False)
    }

    _draw_aucs(panels[0], cells, styles)
    for auc in select(results.labelers, arm).task_auc:
        panels[0].axhline(auc, color="0.25", linestyle="--", linewidth=1, label="labeler")
    if len(gains):
        _draw_gains(panels[1], gains, styles)
        _draw_crossover(
            panels, select(results.crossover, arm).query("n_weak == 'best'").iloc[0], gains
        )

    grid = np.unique(cells.n_gold[cells.n_gold > 0])
    ticks = grid[:: 1 + (len(grid) - 1) // _MAX_TICKS]
    for panel in panels:
        panel.set(xscale="log", xlabel="Gold labels", xlim=(grid[0] / 1.15, grid[-1] * 1.15))
        panel.set_xticks(ticks, [f"{n // 1000}K" if n % 1000 == 0 else count(n) for n in ticks])
        panel.minorticks_off()
    sns.despine(figure)
    figure.legend(
        *panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False
    )
    figure.suptitle(arm_title(arm), fontsize="medium", wrap=True)
    return figure


def _draw_aucs(panel: Axes, cells: pd.DataFrame, styles: dict) -> None:
    for n_weak, style in styles.items():
        own = cells[cells.n_weak == n_weak]
        label = f"gold + {count(n_weak)} weak" if n_weak else "gold only"
        mixed, alone = own[own.n_gold > 0], own[own.n_gold == 0]
        if len(mixed):
            sns.lineplot(
                mixed,
                x="n_gold",
                y="auc",
                errorbar=("pi", 100),
                ax=panel,
                label=label,
                legend=False,
                **style,
            )
        if len(alone):
            label = f"{count(n_weak)} weak only"
            panel.axhline(alone.auc.mean(), color=style["color"], linestyle=":", label=label)
    panel.set(ylabel="Test AUC")


def _draw_gains(panel: Axes, gains: pd.DataFrame, styles: dict) -> None:
    panel.axhline(0, color=styles[0]["color"], linewidth=1)
    middle = (gains.n_weak.nunique() - 1) / 2
    for place, (n_weak, points) in enumerate(gains.groupby("n_weak")):
        x = points.n_gold * _DODGE ** (place - middle)
        sns.lineplot(x=x, y=points.gain, ax=panel, **styles[n_weak])
        panel.vlines(x, points.low, points.high, color=styles[n_weak]["color"])
    panel.set(ylabel="Gain in AUC over gold only")


def _draw_crossover(panels: np.ndarray, row: pd.Series, gains: pd.DataFrame) -> None:
    if row.status != "found":
        return
    ends = np.clip([row.low, row.high], gains.n_gold.min() / 2, gains.n_gold.max() * 2)
    for panel in panels:
        panel.axvline(
            row.estimate, color="0.4", linewidth=1, label=f"crossover, {count(row.estimate)}"
        )
        if pd.notna(row.low):
            panel.axvspan(*ends, color="0.93", zorder=0, label="its 90% interval")
