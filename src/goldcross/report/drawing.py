"""What figures share: the gold axis, and lines of AUC and of gain along it."""

from collections.abc import Iterable
from contextlib import AbstractContextManager
from itertools import cycle
from pathlib import Path

import matplotlib as mpl
import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from goldcross.report.words import count

_MAX_TICKS = 8
_DODGE = 1.04  # Keeps the bars of several lines from hiding each other.
# Class names are text, never TeX; and journals want TrueType fonts.
_STYLE = {"text.parse_math": False, "pdf.fonttype": 42, "savefig.dpi": 200}


def themed() -> AbstractContextManager:
    context = sns.plotting_context("paper", font_scale=1.1)
    return mpl.rc_context(sns.axes_style("ticks") | context | _STYLE)


def save_figure(figure: Figure, folder: Path, name: str) -> None:
    figure.savefig(folder / f"{name}.png")
    figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})


def styles_for(keys: Iterable) -> dict:
    """Markers differ too, for print in grey."""
    looks = zip(cycle(sns.color_palette("colorblind")), cycle("osD^v<>h"))
    return {key: {"color": c, "marker": m} for key, (c, m) in zip(keys, looks, strict=False)}


def weak_label(n_weak: int) -> str:
    return f"gold + {count(n_weak)} weak" if n_weak else "gold only"


def gold_axis(panel: Axes, counts: Iterable[int]) -> None:
    grid = np.unique([n for n in counts if n > 0]).astype(int)
    # Of grid points too close for their labels, the first is named.
    least, ticks = np.log(grid[-1] / grid[0]) / (2 * _MAX_TICKS), [grid[0]]
    for n in grid[1:]:
        ticks += [n] if np.log(n / ticks[-1]) > least else []
    panel.set(xscale="log", xlabel="Gold labels", xlim=(grid[0] / 1.15, grid[-1] * 1.15))
    short = [f"{n / 1000:.0f}K" if n % 1000 == 0 or n > 10_000 else count(n) for n in ticks]
    panel.set_xticks(ticks, short)
    panel.minorticks_off()


def draw_auc(panel: Axes, cells: pd.DataFrame, label: str, style: dict) -> None:
    """The mean, in a band from the worst seed to the best."""
    by_gold = cells[cells.n_gold > 0].groupby("n_gold").auc
    if len(by_gold):
        panel.plot(by_gold.mean(), label=label, markeredgecolor="white", **style)
        low, high = by_gold.min(), by_gold.max()
        panel.fill_between(low.index, low, high, color=style["color"], alpha=0.15, linewidth=0)
    panel.set(ylabel="Test AUC")


def draw_labeler(panel: Axes, auc: float) -> None:
    panel.axhline(auc, color="0.25", linestyle="--", linewidth=1, label="labeler")


def draw_gains(panel: Axes, lines: dict[str, pd.DataFrame], styles: list[dict]) -> None:
    """Gains by label, with their intervals. A tie's marker is hollow."""
    panel.axhline(0, color="0.25", linewidth=1)
    for place, ((label, points), style) in enumerate(zip(lines.items(), styles, strict=True)):
        x = points.n_gold * _DODGE ** (place - (len(lines) - 1) / 2)
        tie = ~points.regime.isin(["helps", "hurts"])
        panel.plot(x, points.gain, label=label, **style)
        panel.vlines(x, points.low, points.high, color=style["color"], linewidth=1)
        panel.plot(
            x[tie], points.gain[tie], linestyle="", markerfacecolor="white", zorder=3, **style
        )
    panel.set(ylabel="Gain in AUC over gold only")


def tie_key() -> Line2D:
    return Line2D(
        [], [], color="0.4", linestyle="", marker="o", markerfacecolor="white", label="tie"
    )


def legend_of(panels: Iterable[Axes]) -> list:
    """Each label once."""
    handles = (handle for panel in panels for handle in panel.get_legend_handles_labels()[0])
    return list({handle.get_label(): handle for handle in handles}.values())
