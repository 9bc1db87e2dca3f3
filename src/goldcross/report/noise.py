"""The noise controls: their curves, and what each step between them costs."""

import textwrap
from collections.abc import Iterator

import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from goldcross.analysis.estimates import Scores
from goldcross.analysis.frames import ARM, STUDENT
from goldcross.analysis.noise import controls_of, shared_values
from goldcross.base.files import Settings
from goldcross.report import drawing
from goldcross.report.results import Results
from goldcross.report.words import CONTROLS, arm_slug, arm_title, count, noise_step

_LADDER = [key for key in ARM if key != "control"]
_REGIMES = {
    "helps": "where it helps",
    "tie": "in a tie",
    "hurts": "where it hurts",
    "": "no regime",
}
_REGIME_GREYS = {
    "helps": ("0.1", "^"),
    "tie": ("0.55", "o"),
    "hurts": ("0.1", "v"),
    "": ("0.55", "s"),
}


def ladders(results: Results) -> Iterator[tuple[str, str, Settings, pd.DataFrame]]:
    """The name, title, arm and rows of `noise` of each labeler and weak count."""
    for values, rows in results.noise.groupby([*_LADDER, "n_weak"], sort=False):
        arm, n_weak = (
            dict(zip(_LADDER, values, strict=False)) | {"control": "none"},
            rows.n_weak.max(),
        )
        title = f"{arm_title(arm)}, {count(n_weak)} weak"
        yield f"noise+{arm_slug(arm)}+{n_weak}", title, arm, rows


def noise_figures(results: Results) -> Iterator[tuple[str, Figure]]:
    scores = Scores.exact(results.cells)
    for name, title, arm, rows in ladders(results):
        figure = Figure(figsize=(8.6, 4.5), layout="constrained")
        curves, steps = figure.subplots(1, 2, width_ratios=(3, 2))
        controls = controls_of(arm, scores.where(n_weak=rows.n_weak.max()))
        shared, seeds = (shared_values(controls, column) for column in ("n_gold", "seed"))
        lines = {"": scores.where(**{key: arm[key] for key in STUDENT}, n_weak=0)} | controls
        styles = drawing.styles_for(CONTROLS)
        for control, own in lines.items():
            cells = own.where(n_gold=shared, seed=seeds).cells
            drawing.draw_auc(curves, cells, CONTROLS[control], styles[control])
        if any(shared):
            drawing.gold_axis(curves, shared)
        _draw_steps(steps, rows.dropna(subset="step"))
        sns.despine(figure)
        handles = drawing.legend_of([curves, steps])
        figure.legend(handles=handles, loc="outside lower center", ncols=4, frameon=False)
        figure.suptitle(title, fontsize="medium", wrap=True)
        yield name, figure


def _draw_steps(panel: Axes, rows: pd.DataFrame) -> None:
    names = rows.apply(noise_step, axis=1, result_type="reduce")
    places = {name: -place for place, name in enumerate(names.unique())}
    regimes = rows.groupby("regime", sort=False)
    panel.axvline(0, color="0.25", linewidth=1)
    for number, (regime, own) in enumerate(regimes):
        y = names[own.index].map(places) - 0.2 * (number - (len(regimes) - 1) / 2)
        grey, marker = _REGIME_GREYS[str(regime)]
        panel.hlines(y, own.low, own.high, color=grey, linewidth=1)
        panel.plot(own.step, y, marker, color=grey, label=_REGIMES[str(regime)])
    panel.set_yticks(list(places.values()), [textwrap.fill(name, 26) for name in places])
    panel.set(xlabel="Change in AUC", ylim=(0.4 - len(places), 0.6))
