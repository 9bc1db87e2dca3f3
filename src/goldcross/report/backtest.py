"""The back-test's table, and whether the stated probabilities came true."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure

from goldcross.analysis.backtest import RULES
from goldcross.core.verdicts import SURE
from goldcross.report import drawing
from goldcross.report.results import Results
from goldcross.report.words import count, score

_BINS = [0, 0.05, 1 - SURE, 0.4, 0.6, SURE, 0.95, 1]
_RULE_NAMES = ["Regret", "Paper's rule", "Fitted", "Always merge", "Never merge"]


def backtest_row(row: Any) -> dict[str, str]:
    def share(value: float) -> str:
        return "" if pd.isna(value) else f"{value:.0%}"

    return {
        "Students": row.students,
        "Gold": row.gold,
        "Draws": count(row.draws),
        "Decisive": share(row.decisive),
        "Of clear gains": share(row.decisive_if_clear),
        "Wrong": share(row.wrong),
        **{name: score(row[f"regret_{r}"], 4) for name, r in zip(_RULE_NAMES, RULES, strict=True)},
        "Covered": share(row.covered),
        "Pick": f"{score(row.pick_gain, sign='+')} ({count(row.picks)})" if row.picks else "",
    }


def backtest_figures(results: Results) -> Iterator[tuple[str, Figure]]:
    if results.draws.empty:
        return
    figure = Figure(figsize=(8, 3.9), layout="constrained")
    reliability, gains = figure.subplots(1, 2, sharex=True)
    reliability.plot([0, 1], [0, 1], color="0.25", linewidth=1)
    gains.axhline(0, color="0.25", linewidth=1)
    for kind, style in drawing.styles_for(["linear", "trained"]).items():
        draws = results.draws[results.draws.students == kind]
        bins = draws.assign(helped=draws.gain > 0).groupby(
            pd.cut(draws.p_helps, _BINS), observed=True
        )
        stated, helped, sizes = bins.p_helps.mean(), bins.helped.mean(), bins.size()
        reliability.plot(stated, helped, label=f"{kind} students, {len(draws)} draws", **style)
        reliability.scatter(stated, helped, 30 * np.sqrt(sizes), color=style["color"], alpha=0.2)
        gains.scatter(
            draws.p_helps, draws.gain, 10, alpha=0.3 if kind == "linear" else 0.9, **style
        )
    for panel in (reliability, gains):
        panel.axvspan(1 - SURE, SURE, color="0.95", zorder=0, label="undecided")
        panel.set(xlabel="Stated probability that weak labels help")
    reliability.set(ylabel="Share of draws in which they did")
    gains.set(ylabel="Gain in test AUC")
    sns.despine(figure)
    handles = drawing.legend_of([reliability])
    figure.legend(handles=handles, loc="outside lower center", ncols=3, frameon=False)
    figure.suptitle("Back-test of the decision. Larger halos hold more draws.", fontsize="medium")
    yield "backtest", figure
