"""The paper's Figures 1 and 2. Its own figures get panels or marks of their own."""

import textwrap
from collections.abc import Iterator

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from goldcross.paper import published
from goldcross.report import drawing
from goldcross.report.paper_tables import heading
from goldcross.report.results import Results
from goldcross.report.words import count


def paper_figures(results: Results) -> Iterator[tuple[str, Figure]]:
    for name, draw in (
        {"figure-1": _figure_1, "figure-2": _figure_2}.items() if results.paper else ()
    ):
        figure = Figure(figsize=(8.6, 7.4), layout="constrained")
        draw(figure, results.paper)
        sns.despine(figure)
        figure.suptitle(textwrap.fill(heading(results.departures), 130), fontsize="small")
        yield name, figure


def _figure_1(figure: Figure, tables: dict[str, pd.DataFrame]) -> None:
    rows, grid = figure.subplots(2, 2, sharey=True), tables["table-1"]
    labeler = tables["table-labelers"].set_index("experiment").loc["pcam"]
    versions = (
        ("Measured", "", labeler.task_auc),
        ("Published", "published_", labeler.published_auc),
    )
    for (doses, noise), (title, prefix, labeler_auc) in zip(rows, versions, strict=True):
        _draw_doses(doses, grid.assign(auc=grid[f"{prefix}auc"]), labeler_auc)
        styles = drawing.styles_for(["gold only", "structured", "random"])
        table = tables["table-2"].dropna(subset=f"{prefix}structured")
        for column, label in (("structured", "labeler's errors"), ("random", "random flips")):
            drawing.draw_auc(noise, table.assign(auc=table[prefix + column]), label, styles[column])
        _finish(noise, table.n_gold)
        doses.set(title=f"{title}: weak counts")
        noise.set(title=f"{title}: noise at one rate", ylabel="")


def _figure_2(figure: Figure, tables: dict[str, pd.DataFrame]) -> None:
    labelers = tables["table-labelers"].set_index("experiment")
    for name, (aucs, gains) in zip(("isic", "chest"), figure.subplots(2, 2).T, strict=True):
        points, labeler = tables["figure-2"].query("experiment == @name"), labelers.loc[name]
        (low, high), (gold, harm) = published.CROSSOVER[name], published.WORST_HARM[name]
        styles = _draw_doses(aucs, points, labeler.task_auc)
        aucs.set(title=f"Measured: {labeler.dataset or published.DATASETS[name]}")

        mixed = points.dropna(subset="gain").groupby("n_weak")
        lines = {f"_{count(n_weak)}": own for n_weak, own in mixed}
        drawing.draw_gains(gains, lines, [styles[n_weak] for n_weak, _ in mixed])
        gains.axvspan(low, high, color="0.9", zorder=0, label="published crossover")
        gains.plot(gold, harm, "*", color="0.1", markersize=9, label="published worst harm")
        _finish(gains, pd.Series([*points.n_gold, low, high, gold]), drawing.tie_key())
        gains.set(title=f"Gains, beside the paper's on {published.DATASETS[name]}")


def _draw_doses(panel: Axes, points: pd.DataFrame, labeler_auc: float) -> dict:
    points = points.dropna(subset="auc")
    styles = drawing.styles_for(sorted(set(points.n_weak)))
    for n_weak, style in styles.items():
        drawing.draw_auc(panel, points[points.n_weak == n_weak], drawing.weak_label(n_weak), style)
    if pd.notna(labeler_auc):
        drawing.draw_labeler(panel, labeler_auc)
    _finish(panel, points.n_gold)
    return styles


def _finish(panel: Axes, counts: pd.Series, *keys: object) -> None:
    if not (counts > 0).any():
        panel.text(0.5, 0.5, "not run", ha="center", transform=panel.transAxes)
        panel.set_xticks([])
        return
    drawing.gold_axis(panel, counts)
    handles = [*drawing.legend_of([panel]), *keys]
    panel.legend(
        handles=handles,
        loc="upper center",
        bbox_to_anchor=(0.5, -0.2),
        ncols=2,
        frameon=False,
        fontsize="small",
    )
