"""For each arm that lacks cells: the AUC of each finished cell, and how many cells are missing."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from goldcross.analysis.frames import Arm, arms
from goldcross.report import drawing
from goldcross.report.results import Results
from goldcross.report.titles import arm_slug, arm_title


def name(arm: Arm) -> str:
    return f"unfinished+{arm_slug(arm)}"


def draw(results: Results) -> Iterator[tuple[str, Figure]]:
    for arm, all_cells in arms(results.unfinished):
        cells = all_cells[all_cells.n_gold > 0]
        if cells.auc.notna().any():
            yield name(arm), _figure(arm, cells)


def _figure(arm: Arm, cells: pd.DataFrame) -> Figure:
    styles = drawing.styles_for(sorted(set(cells.n_weak)))
    figure = drawing.new_figure(8, 3.6 + 0.2 * len(styles))
    aucs, missing = figure.subplots(2, sharex=True, height_ratios=(12, len(styles)))
    for line, (n_weak, style) in enumerate(styles.items()):
        rows = cells[cells.n_weak == n_weak]
        aucs.plot(rows.n_gold, rows.auc, linestyle="", label=drawing.weak_label(n_weak), **style)
        for n_gold, n_missing in rows[rows.auc.isna()].groupby("n_gold").size().items():
            missing.text(n_gold, line, n_missing, color=style["color"], ha="center", va="center")
    drawing.gold_axis(missing, cells.n_gold)
    aucs.set(ylabel="Test AUC of each finished cell")
    missing.set(ylabel="Missing\ncells", yticks=[], ylim=(len(styles) - 0.3, -0.7))
    title = f"Unfinished. {arm_title(arm)}"
    return drawing.finish(figure, title, drawing.legend_of(aucs), columns=5)
