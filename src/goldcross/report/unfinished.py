"""The arms that still lack cells: each finished cell on its own, and each missing one marked."""

from collections.abc import Iterator

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from goldcross.analysis.frames import arms
from goldcross.base.files import Settings
from goldcross.report import drawing
from goldcross.report.results import Results
from goldcross.report.words import arm_slug, arm_title, count, score

MISSING = "missing"


def unfinished_name(arm: Settings) -> str:
    return f"unfinished+{arm_slug(arm)}"


def unfinished_table(cells: pd.DataFrame) -> pd.DataFrame:
    aucs = cells.assign(auc=cells.auc.map(lambda auc: score(auc) or MISSING))
    table = aucs.pivot(index=["n_gold", "n_weak"], columns="seed", values="auc").fillna("")
    table = table.rename(index=count).add_prefix("AUC, seed ")
    return table.reset_index(names=["Gold", "Weak"])


def unfinished_figures(results: Results) -> Iterator[tuple[str, Figure]]:
    for arm, all_cells in arms(results.unfinished):
        cells = all_cells[all_cells.n_gold > 0]
        if cells.auc.notna().any():
            yield unfinished_name(arm), _figure(arm, cells)


def _figure(arm: Settings, cells: pd.DataFrame) -> Figure:
    styles = drawing.styles_for(sorted(set(cells.n_weak)))
    figure = Figure(figsize=(8, 3.6 + 0.2 * len(styles)), layout="constrained")
    aucs, gaps = figure.subplots(2, sharex=True, height_ratios=(12, len(styles)))
    for row, (n_weak, style) in enumerate(styles.items()):
        own = cells[cells.n_weak == n_weak]
        aucs.plot(own.n_gold, own.auc, linestyle="", label=drawing.weak_label(n_weak), **style)
        for n_gold, absent in own[own.auc.isna()].groupby("n_gold").size().items():
            gaps.text(n_gold, row, absent, color=style["color"], ha="center", va="center")
    drawing.gold_axis(gaps, cells.n_gold)
    aucs.set(ylabel="Test AUC of each finished cell")
    gaps.set(ylabel="Missing", yticks=[], ylim=(len(styles) - 0.3, -0.7))
    sns.despine(figure)
    figure.legend(loc="outside lower center", ncols=5, frameon=False)
    figure.suptitle(f"Unfinished. {arm_title(arm)}", fontsize="medium", wrap=True)
    return figure
