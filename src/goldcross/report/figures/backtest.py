"""The back-test: how often weak labels helped, against the probability that `decide` stated."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from goldcross.core.verdicts import SURE
from goldcross.report import drawing
from goldcross.report.results import Results

NAME = "backtest"
_BINS = [0, 0.05, 1 - SURE, 0.4, 0.6, SURE, 0.95, 1]


def draw(results: Results) -> Iterator[tuple[str, Figure]]:
    if results.backtest_draws.empty:
        return
    figure = drawing.new_figure(8, 3.9)
    reliability, gains = figure.subplots(1, 2, sharex=True)
    reliability.plot([0, 1], [0, 1], **drawing.ZERO_LINE)
    gains.axhline(0, **drawing.ZERO_LINE)
    for kind, style in drawing.styles_for(["linear", "trained"]).items():
        draws = results.backtest_draws[results.backtest_draws.students == kind]
        draws = draws.assign(helped=draws.gain > 0)
        bins = draws.groupby(pd.cut(draws.p_helps, _BINS), observed=True)
        stated, helped, sizes = bins.p_helps.mean(), bins.helped.mean(), bins.size()
        reliability.plot(stated, helped, label=f"{kind} students, {len(draws)} draws", **style)
        reliability.scatter(stated, helped, 30 * np.sqrt(sizes), color=style["color"], alpha=0.2)
        opacity = 0.3 if kind == "linear" else 0.9
        gains.scatter(draws.p_helps, draws.gain, 10, alpha=opacity, **style)
    for panel in (reliability, gains):
        panel.axvspan(1 - SURE, SURE, color="0.95", zorder=0, label="undecided")
        panel.set(xlabel="Stated probability that weak labels help")
    reliability.set(ylabel="Share of draws in which they helped")
    gains.set(ylabel="Gain in test AUC")
    title = "Back-test of the decision. A larger circle stands for more draws."
    yield NAME, drawing.finish(figure, title, drawing.legend_of(reliability))
