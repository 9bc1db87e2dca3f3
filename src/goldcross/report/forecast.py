"""What more gold labels would buy, with and without weak labels."""

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from goldcross.report import drawing

_LINES = {"student_auc": "gold only", "merged_auc": "gold + weak, merged"}


def forecast_figure(decision: pd.Series, points: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(8, 3.9), layout="constrained")
    aucs, gains = figure.subplots(1, 2, sharex=True)
    styles = drawing.styles_for([*_LINES, "gain"])
    for key, style in styles.items():
        panel = gains if key == "gain" else aucs
        panel.plot(points.n_gold, points[key], label=_LINES.get(key), **style)
        ends = points[f"{key}_low"], points[f"{key}_high"]
        panel.fill_between(points.n_gold, *ends, color=style["color"], alpha=0.15, linewidth=0)
    drawing.draw_labeler(aucs, decision.labeler_auc)
    gains.axhline(0, color="0.25", linewidth=1)
    aucs.set(xlabel="Gold labels", ylabel="Expected AUC")
    gains.set(xlabel="Gold labels", ylabel="Expected gain from weak labels")
    gains.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    sns.despine(figure)
    figure.legend(loc="outside lower center", ncols=3, frameon=False)
    title = f"{decision.dataset}, labeler {decision.labeler}: forecast, with 90% intervals"
    figure.suptitle(title, fontsize="medium")
    return figure
