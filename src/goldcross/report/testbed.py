"""The report of a testbed: what noise does to a posterior, and when wrong labels can be found."""

from pathlib import Path

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import expit

from goldcross.analysis.frames import write_frame
from goldcross.base.files import Settings, atomic, write_text
from goldcross.noise.posterior import flip_matrix, noisy_posterior
from goldcross.noise.testbed import run_testbed
from goldcross.report.drawing import save_figure, styles_for, themed
from goldcross.report.render import data_url, render

Tables = dict[str, pd.DataFrame]
_RATES = ["rho0", "rho1"]
_GUIDE: Settings = {"color": "0.4", "linewidth": 1, "linestyle": "--"}


def write_testbed(spec: Settings, outputs: Settings) -> None:
    tables, figures = run_testbed(spec), {}
    for path in outputs["tables"]:
        write_frame(tables[Path(path).stem], path)
    drawings = {"posterior": _posterior, "boundary": _boundary, "detection": _detection}
    with atomic(outputs["figures"]) as folder, themed():
        for name, draw in drawings.items():
            figure = Figure(figsize=(6, 4.2), layout="constrained")
            draw(figure.subplots(), tables)
            sns.despine(figure)
            figure.legend(loc="outside lower center", ncols=3, frameon=False)
            folder.mkdir(exist_ok=True)
            save_figure(figure, folder, name)
            figures[name] = data_url((folder / f"{name}.png").read_bytes())
    bins = tables["posterior"]
    worst = ((bins.frequency - bins.formula).abs() / bins.standard_error).max()
    content = spec | tables | {"figures": figures, "worst": worst}
    write_text(outputs["page"], render("testbed.html", content))
    write_text(outputs["answer"], render("testbed.txt", content))


def _posterior(panel: Axes, tables: Tables) -> None:
    panel.plot([0, 1], [0, 1], label="no noise", **_GUIDE)
    for rates, style in _styles(tables).items():
        bins = tables["posterior"].groupby(_RATES).get_group(rates)
        formula = noisy_posterior([0, 1], flip_matrix(*rates))
        panel.plot([0, 1], formula, color=style["color"])
        panel.plot(bins.eta, bins.frequency, linestyle="", label=f"flips {rates}", **style)
    panel.set(xlabel="True posterior", ylabel="Share of labels that are 1")
    panel.set(title="Lines are the formula, and points the binned draws")


def _boundary(panel: Axes, tables: Tables) -> None:
    panel.axhline(0.5, **_GUIDE)
    for rates, style in _styles(tables).items():
        curve, row = (
            tables[name].groupby(_RATES).get_group(rates) for name in ("isotonic", "boundary")
        )
        panel.plot(curve.score, curve.fit, color=style["color"], label=f"flips {rates}")
        panel.plot(row.predicted_score, 0.5, markersize=7, markeredgecolor="white", **style)
    score = np.linspace(-3, 3)
    panel.plot(score, expit(score), color="0.6", linewidth=1, label="no noise", zorder=0)
    panel.set(xlabel="True log-odds", ylabel="Isotonic fit to the noisy labels")
    panel.set(title="Points are where the formula says that the fit crosses one half")


def _detection(panel: Axes, tables: Tables) -> None:
    rows = tables["detection"]
    for name, style in styles_for(["precision", "recall"]).items():
        panel.plot(rows.bayes_risk, rows[name], label=name, **style)
    panel.plot(rows.bayes_risk, rows.chance, label="precision of a random list", **_GUIDE)
    panel.set(xlabel="Overlap of the classes (Bayes risk)", ylabel="Share", ylim=(0, 1.03))
    panel.set(title="Confident learning, on planted flips")


def _styles(tables: Tables) -> dict:
    return styles_for(map(tuple, tables["boundary"][_RATES].to_numpy().tolist()))
