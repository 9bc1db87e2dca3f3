"""The decision's figure: the AUC to expect from more gold labels, with and without weak labels."""

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from goldcross.report import drawing

_LINES = {"student_auc": "gold only", "merged_auc": "gold + weak, merged"}


def forecast_figure(decision: pd.Series, points: pd.DataFrame) -> Figure:
    """`decision` is one labeler's row of `decision.csv`, and `points` are its forecast's rows."""
    figure = drawing.new_figure(8, 3.9)
    aucs, gains = figure.subplots(1, 2, sharex=True)
    for key, style in drawing.styles_for([*_LINES, "gain"]).items():
        panel = gains if key == "gain" else aucs
        panel.plot(points.n_gold, points[key], label=_LINES.get(key), **style)
        drawing.draw_band(panel, points.n_gold, points[f"{key}_low"], points[f"{key}_high"], style)
    drawing.draw_labeler(aucs, decision.labeler_auc)
    gains.axhline(0, **drawing.ZERO_LINE)
    aucs.set(xlabel="Gold labels", ylabel="Expected AUC")
    gains.set(xlabel="Gold labels", ylabel="Expected gain from weak labels")
    gains.xaxis.set_major_locator(MaxNLocator(6, integer=True))
    title = f"{decision.dataset}, labeler {decision.labeler}: forecast, with 90% intervals"
    return drawing.finish(figure, title, drawing.legend_of(aucs))
