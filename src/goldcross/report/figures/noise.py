"""The test AUC under each noise control, and how much each kind of noise changes it."""

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from goldcross.analysis.estimates import CellAUCs
from goldcross.analysis.frames import ARM, Arm
from goldcross.analysis.noise import controls_of, gold_only_cells, shared_values
from goldcross.report import drawing
from goldcross.report.numbers import count
from goldcross.report.results import Results
from goldcross.report.titles import CONTROLS, arm_slug, arm_title, step_title

# By regime: the legend's label, the shade of grey, and the marker.
_REGIME_STYLES = {
    "helps": ("where the labeler helps", "0.1", "^"),
    "tie": ("where the labeler ties", "0.55", "o"),
    "hurts": ("where the labeler hurts", "0.1", "v"),
    "": ("regime unknown", "0.55", "s"),
}


@dataclass(frozen=True)
class Comparison:
    """A labeler's arm and its controls, at one weak count."""

    arm: Arm
    n_weak: int
    rows: pd.DataFrame  # From the table `noise`.

    @property
    def name(self) -> str:
        return f"noise+{arm_slug(self.arm)}+{self.n_weak}"

    @property
    def title(self) -> str:
        return f"{arm_title(self.arm)}, {count(self.n_weak)} weak labels"


def comparisons(results: Results) -> Iterator[Comparison]:
    keys = [key for key in ARM if key != "control"]
    for (*values, n_weak), rows in results.noise.groupby([*keys, "n_weak"], sort=False):
        yield Comparison(dict(zip(keys, values, strict=True)) | {"control": "none"}, n_weak, rows)


def draw(results: Results) -> Iterator[tuple[str, Figure]]:
    study = CellAUCs.without_test_noise(results.cells)
    for comparison in comparisons(results):
        figure = drawing.new_figure(8.6, 4.8)
        curves, steps = figure.subplots(1, 2, width_ratios=(3, 2))
        _draw_curves(curves, comparison, study)
        _draw_steps(steps, comparison.rows.dropna(subset="step"))
        legend = drawing.legend_of(curves, steps)
        yield comparison.name, drawing.finish(figure, comparison.title, legend)


def _draw_curves(panel: Axes, comparison: Comparison, study: CellAUCs) -> None:
    controls = controls_of(comparison.arm, study.where(n_weak=comparison.n_weak))
    gold_counts, seeds = shared_values(controls, "n_gold"), shared_values(controls, "seed")
    styles = drawing.styles_for(CONTROLS)
    for control, aucs in ({"": gold_only_cells(comparison.arm, study)} | controls).items():
        cells = aucs.where(n_gold=gold_counts, seed=seeds).cells
        drawing.draw_auc(panel, cells, CONTROLS[control], styles[control])
    if any(gold_counts):
        drawing.gold_axis(panel, gold_counts)


def _draw_steps(panel: Axes, rows: pd.DataFrame) -> None:
    titles = rows.apply(step_title, axis=1, result_type="reduce")
    heights = {title: -number for number, title in enumerate(titles.unique())}
    by_regime = rows.groupby("regime", sort=False)
    panel.axvline(0, **drawing.ZERO_LINE)
    for number, (regime, steps) in enumerate(by_regime):
        y = titles[steps.index].map(heights) - 0.2 * (number - (len(by_regime) - 1) / 2)
        label, grey, marker = _REGIME_STYLES[regime]
        panel.hlines(y, steps.low, steps.high, color=grey, linewidth=1)
        panel.plot(steps.step, y, marker, color=grey, label=label)
    panel.set_yticks(list(heights.values()), [textwrap.fill(title, 26) for title in heights])
    panel.set(xlabel="Change in AUC", ylim=(0.4 - len(heights), 0.6))
    panel.locator_params(axis="x", nbins=4)
