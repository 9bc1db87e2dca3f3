"""The testbed's report: what label noise does to a posterior, and when flips can be found."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from scipy.special import expit

from goldcross.analysis.frames import write_frame
from goldcross.base.files import atomic, write_text
from goldcross.noise.posterior import flip_matrix, noisy_posterior
from goldcross.report import drawing
from goldcross.report.render import data_url, render

_Tables = Mapping[str, pd.DataFrame]
_RATES = ["rho0", "rho1"]
_REFERENCE_LINE: drawing.Style = {"color": "0.4", "linewidth": 1, "linestyle": "--"}


def write_testbed(
    study: str, settings: Mapping[str, object], tables: _Tables, folder: Path
) -> None:
    """Write `report.html`, `answer.txt`, `figures/` and `tables/` into `folder`.

    `tables` is what `run_testbed` returns. `settings` is only shown on the page.
    """
    drawers = {"posterior": _posterior, "boundary": _boundary, "detection": _detection}
    figures = {}
    with atomic(folder / "figures") as partial, drawing.themed():
        partial.mkdir()
        for name, draw in drawers.items():
            write_frame(tables[name], folder / "tables" / f"{name}.csv")
            figure = drawing.new_figure(6, 4.2)
            panel = figure.subplots()
            draw(panel, tables)
            drawing.finish(figure, "", drawing.legend_of(panel), columns=2)
            figures[name] = data_url(drawing.save_figure(figure, partial, name).read_bytes())
    bins = tables["posterior"]
    content = {
        "study": study,
        "settings": settings,
        "tables": tables,
        "figures": figures,
        "largest_z": ((bins.frequency - bins.formula).abs() / bins.standard_error).max(),
    }
    write_text(folder / "report.html", render("testbed.html", **content))
    write_text(folder / "answer.txt", render("testbed.txt", **content))


def _posterior(panel: Axes, tables: _Tables) -> None:
    panel.plot([0, 1], [0, 1], label="no noise", **_REFERENCE_LINE)
    for rates, style in _styles(tables).items():
        bins = tables["posterior"].groupby(_RATES).get_group(rates)
        panel.plot([0, 1], noisy_posterior([0, 1], flip_matrix(*rates)), color=style["color"])
        panel.plot(bins.eta, bins.frequency, linestyle="", label=f"flip rates {rates}", **style)
    panel.set(xlabel="True posterior", ylabel="Share of noisy labels that are 1")
    panel.set(title="Lines show the formula, and points show the binned samples")


def _boundary(panel: Axes, tables: _Tables) -> None:
    panel.axhline(0.5, **_REFERENCE_LINE)
    for rates, style in _styles(tables).items():
        curve, row = (
            tables[name].groupby(_RATES).get_group(rates) for name in ("isotonic", "boundary")
        )
        panel.plot(curve.score, curve.fit, color=style["color"], label=f"flip rates {rates}")
        panel.plot(row.predicted_score, 0.5, markersize=7, markeredgecolor="white", **style)
    score = np.linspace(-3, 3)
    panel.plot(score, expit(score), color="0.6", linewidth=1, label="no noise", zorder=0)
    panel.set(xlabel="True log-odds", ylabel="Isotonic fit to the noisy labels")
    panel.set(title="Points show where the formula predicts that the fit crosses 0.5")


def _detection(panel: Axes, tables: _Tables) -> None:
    rows = tables["detection"]
    for name, style in drawing.styles_for(["precision", "recall"]).items():
        panel.plot(rows.bayes_risk, rows[name], label=name, **style)
    panel.plot(rows.bayes_risk, rows.chance, label="precision of a random list", **_REFERENCE_LINE)
    panel.set(xlabel="Overlap of the classes (Bayes risk)", ylabel="Precision and recall")
    panel.set(title="How well confident learning finds flipped labels", ylim=(0, 1.03))


def _styles(tables: _Tables) -> dict[tuple[float, float], drawing.Style]:
    pairs = tables["boundary"][_RATES].to_numpy().tolist()
    return drawing.styles_for((rho0, rho1) for rho0, rho1 in pairs)
