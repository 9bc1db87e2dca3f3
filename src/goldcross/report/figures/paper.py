"""The paper's Figures 1 and 2, drawn from this run, with the published values beside them."""

import textwrap
from collections.abc import Iterator

import pandas as pd
import seaborn as sns
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from goldcross.paper import published
from goldcross.report import drawing
from goldcross.report.numbers import count
from goldcross.report.paper_tables import heading
from goldcross.report.results import Results
from goldcross.report.titles import CONTROLS

NAMES = ("figure-1", "figure-2")


def draw(results: Results) -> Iterator[tuple[str, Figure]]:
    if not results.paper:
        return
    for name, fill in zip(NAMES, (_figure_1, _figure_2), strict=True):
        figure = drawing.new_figure(8.6, 7.4)
        fill(figure, results.paper)
        sns.despine(figure)
        figure.suptitle(textwrap.fill(heading(results.departures), 130), fontsize="small")
        yield name, figure


def _figure_1(figure: Figure, tables: dict[str, pd.DataFrame]) -> None:
    rows, grid = figure.subplots(2, 2, sharey=True), tables["table-1"]
    labeler = tables["table-labelers"].set_index("experiment").loc["pcam"]
    sources = (
        ("Measured", "", labeler.task_auc),
        ("Published", "published_", labeler.published_auc),
    )
    styles = drawing.styles_for(["gold only", "structured", "random"])
    for (counts, noise), (title, prefix, labeler_auc) in zip(rows, sources, strict=True):
        _draw_weak_counts(counts, grid.assign(auc=grid[f"{prefix}auc"]), labeler_auc)
        table = tables["table-2"].dropna(subset=f"{prefix}structured")
        for column, control in (("structured", "none"), ("random", "random")):
            aucs = table.assign(auc=table[prefix + column])
            drawing.draw_auc(noise, aucs, CONTROLS[control], styles[column])
        _finish_panel(noise, table.n_gold)
        counts.set(title=f"{title}: by number of weak labels")
        noise.set(title=f"{title}: two kinds of noise at one error rate", ylabel="")


def _figure_2(figure: Figure, tables: dict[str, pd.DataFrame]) -> None:
    labelers = tables["table-labelers"].set_index("experiment")
    for name, (aucs, gains) in zip(("isic", "chest"), figure.subplots(2, 2).T, strict=True):
        points, labeler = tables["figure-2"].query("experiment == @name"), labelers.loc[name]
        (low, high), (gold, harm) = published.CROSSOVER[name], published.WORST_HARM[name]
        styles = _draw_weak_counts(aucs, points, labeler.task_auc)
        aucs.set(title=f"Measured: {labeler.dataset or published.DATASETS[name]}")

        by_weak = points.dropna(subset="gain").groupby("n_weak")
        # Matplotlib leaves a label that starts with an underscore out of the legend.
        lines = {f"_{count(n_weak)}": rows for n_weak, rows in by_weak}
        drawing.draw_gains(gains, lines, [styles[n_weak] for n_weak, _ in by_weak])
        gains.axvspan(low, high, color="0.9", zorder=0, label="published crossover")
        gains.plot(gold, harm, "*", color="0.1", markersize=9, label="published worst harm")
        _finish_panel(gains, pd.Series([*points.n_gold, low, high, gold]), drawing.tie_legend())
        gains.set(title=f"Gains, with the paper's on {published.DATASETS[name]}")


def _draw_weak_counts(
    panel: Axes, points: pd.DataFrame, labeler_auc: float
) -> dict[int, drawing.Style]:
    """Draw a line of AUCs for each weak count, and return the styles of the lines."""
    points = points.dropna(subset="auc")
    styles = drawing.styles_for(sorted(set(points.n_weak)))
    for n_weak, style in styles.items():
        drawing.draw_auc(panel, points[points.n_weak == n_weak], drawing.weak_label(n_weak), style)
    if pd.notna(labeler_auc):
        drawing.draw_labeler(panel, labeler_auc)
    _finish_panel(panel, points.n_gold)
    return styles


def _finish_panel(panel: Axes, gold_counts: pd.Series, *more_legend: Artist) -> None:
    if not (gold_counts > 0).any():
        panel.text(0.5, 0.5, "not run", ha="center", transform=panel.transAxes)
        panel.set_xticks([])
        return
    drawing.gold_axis(panel, gold_counts)
    panel.legend(
        handles=[*drawing.legend_of(panel), *more_legend],
        loc="upper center",
        bbox_to_anchor=(0.5, -0.2),
        ncols=2,
        frameon=False,
        fontsize="small",
    )
