"""What the figures share: their style, the axis of gold counts, and lines of AUC and of gain."""

from collections.abc import Hashable, Iterable
from contextlib import AbstractContextManager
from itertools import cycle
from pathlib import Path
from typing import TypedDict

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from PIL import Image

from goldcross.report.numbers import count


class Style(TypedDict, total=False):
    """Keyword arguments for Matplotlib's `plot`."""

    color: str | tuple[float, float, float]
    marker: str
    linestyle: str
    linewidth: float


ZERO_LINE: Style = {"color": "0.25", "linewidth": 1}
_MAX_TICKS = 8
_DODGE = 1.04  # Lines are shifted sideways by this factor, so that their error bars do not overlap.
# seaborn's style "ticks" and its palette "colorblind". Importing it would slow each `fit` down.
_STYLE = Path(__file__).with_name("templates") / "figures.mplstyle"
_COLOURS = "#0173b2 #de8f05 #029e73 #d55e00 #cc78bc #ca9161 #fbafe4 #949494 #ece133 #56b4e9"
_CAPTION_KEY = "Description"  # A standard text field of a PNG file.


def themed() -> AbstractContextManager[None]:
    """A context in which figures are drawn and saved in the reports' style."""
    return mpl.rc_context(fname=_STYLE)


def save_figure(figure: Figure, folder: Path, name: str, caption: str = "") -> Path:
    """Save the figure as PNG and PDF, and return the PNG's path. The PNG stores the caption."""
    png = folder / f"{name}.png"
    figure.savefig(png, metadata={_CAPTION_KEY: caption} if caption else None)
    # Without a date, the same figure always gives the same file.
    figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
    return png


def read_caption(png: Path) -> str:
    with Image.open(png) as image:
        return str(image.info.get(_CAPTION_KEY, ""))


def new_figure(width: float, height: float) -> Figure:
    """An empty figure of this size in inches, which leaves room for its labels and legend."""
    return Figure(figsize=(width, height), layout="constrained")


def finish(figure: Figure, title: str, legend: list[Artist], columns: int = 3) -> Figure:
    """Put the title above the figure and the legend below it, and return the figure."""
    for panel in figure.axes:
        panel.spines[["top", "right"]].set_visible(False)
    if legend:
        figure.legend(handles=legend, loc="outside lower center", ncols=columns, frameon=False)
    if title:
        figure.suptitle(title, fontsize="medium", wrap=True)
    return figure


def styles_for[Key: Hashable](keys: Iterable[Key]) -> dict[Key, Style]:
    """A colour and a marker for each key. The markers keep lines apart in a greyscale print."""
    looks = zip(cycle(_COLOURS.split()), cycle("osD^v<>h"))
    return {key: {"color": c, "marker": m} for key, (c, m) in zip(keys, looks, strict=False)}


def weak_label(n_weak: int) -> str:
    return f"gold + {count(n_weak)} weak" if n_weak else "gold only"


def gold_axis(panel: Axes, counts: Iterable[int]) -> None:
    """Make the x axis a log scale of gold labels, with ticks at these counts."""
    grid = np.unique([n for n in counts if n > 0]).astype(int)
    # A count gets no tick if its label would overlap the previous one.
    smallest_gap, ticks = np.log(grid[-1] / grid[0]) / (2 * _MAX_TICKS), [grid[0]]
    for n in grid[1:]:
        if np.log(n / ticks[-1]) > smallest_gap:
            ticks.append(n)
    panel.set(xscale="log", xlabel="Gold labels", xlim=(grid[0] / 1.15, grid[-1] * 1.15))
    labels = [f"{n / 1000:.0f}K" if n % 1000 == 0 or n > 10_000 else count(n) for n in ticks]
    panel.set_xticks(ticks, labels)
    panel.minorticks_off()


def draw_auc(panel: Axes, cells: pd.DataFrame, label: str, style: Style) -> None:
    """Draw the mean AUC at each gold count, in a band from the worst seed to the best."""
    by_gold = cells[cells.n_gold > 0].groupby("n_gold").auc
    if len(by_gold):
        panel.plot(by_gold.mean(), label=label, markeredgecolor="white", **style)
        low, high = by_gold.min(), by_gold.max()
        draw_band(panel, low.index, low, high, style)
    panel.set(ylabel="Test AUC")


def draw_band(panel: Axes, x: pd.Series, low: pd.Series, high: pd.Series, style: Style) -> None:
    panel.fill_between(x, low, high, color=style["color"], alpha=0.15, linewidth=0)


def draw_labeler(panel: Axes, auc: float) -> None:
    panel.axhline(auc, color="0.25", linestyle="--", linewidth=1, label="labeler")


def draw_gains(panel: Axes, lines: dict[str, pd.DataFrame], styles: list[Style]) -> None:
    """Draw a line with error bars for each label's rows of `gains`. A tie has a hollow marker."""
    panel.axhline(0, **ZERO_LINE)
    for number, ((label, points), style) in enumerate(zip(lines.items(), styles, strict=True)):
        x = points.n_gold * _DODGE ** (number - (len(lines) - 1) / 2)
        tie = ~points.regime.isin(["helps", "hurts"])
        panel.plot(x, points.gain, label=label, **style)
        panel.vlines(x, points.low, points.high, color=style["color"], linewidth=1)
        panel.plot(
            x[tie], points.gain[tie], linestyle="", markerfacecolor="white", zorder=3, **style
        )
    panel.set(ylabel="Gain in AUC over gold only")


def tie_legend() -> Artist:
    """The legend's entry for a hollow marker."""
    return Line2D(
        [], [], color="0.4", linestyle="", marker="o", markerfacecolor="white", label="tie"
    )


def legend_of(*panels: Axes) -> list[Artist]:
    """The legend entries of these panels, with each label only once."""
    handles = (handle for panel in panels for handle in panel.get_legend_handles_labels()[0])
    return list({handle.get_label(): handle for handle in handles}.values())
