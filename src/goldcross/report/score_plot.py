"""The ROC curves and the calibration of a model, for its card and for `evaluate`."""

from io import BytesIO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from goldcross.core.operating_point import measured_rate
from goldcross.report.assessment import Assessment, ClassScore
from goldcross.report.drawing import Style, finish, legend_of, new_figure, styles_for, themed

_MOST_CURVES = 10  # The palette has no more colours.
_FEWEST_IN_A_BIN = 5
_DIAGONAL: Style = {"color": "0.6", "linewidth": 1, "linestyle": "--"}


def score_plot(assessment: Assessment, title: str) -> bytes | None:
    """A PNG with the two plots side by side, or None if no class can be scored."""
    scored = [row for row in assessment.classes if row.auc]
    if not scored:
        return None
    commonest = sorted(scored, key=lambda row: -row.positives)[:_MOST_CURVES]
    shown = [row for row in scored if row in commonest]
    with themed():
        figure = new_figure(7, 4 + 0.2 * (len(shown) // 4))
        roc, calibration = figure.subplots(1, 2)
        for row, style in styles_for(shown).items():
            _draw_roc(roc, assessment, row, style["color"])
        _draw_calibration(calibration, assessment)
        for panel in (roc, calibration):
            panel.plot([0, 1], [0, 1], zorder=0, **_DIAGONAL)
            panel.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03))
        roc.set(xlabel="1 \N{MINUS SIGN} specificity", ylabel="Sensitivity")
        roc.set_title("ROC" if shown == scored else f"ROC of the {len(shown)} commonest classes")
        legend = legend_of(roc)
        if any(row.threshold is not None for row in shown):
            legend.append(_draw_threshold(roc, [], [], "0.25"))
            legend[-1].set_label("threshold")
        finish(figure, title, legend, columns=4).savefig(png := BytesIO(), format="png", dpi=130)
    return png.getvalue()


def _draw_roc(panel: Axes, assessment: Assessment, row: ClassScore, colour: object) -> None:
    truth = assessment.predictions.targets[:, row.column]
    probabilities = assessment.predictions.probabilities[:, row.column]

    def rates(thresholds: np.ndarray) -> list[np.ndarray]:
        sides = (np.sort(probabilities[side]) for side in (~truth, truth))
        return [1 - side.searchsorted(thresholds) / len(side) for side in sides]

    panel.plot(*rates(np.append(np.unique(probabilities), np.inf)), color=colour, label=row.name)
    if row.threshold is not None:
        x, y = rates(np.array([row.threshold]))
        _draw_threshold(panel, x.tolist(), y.tolist(), colour)


def _draw_threshold(panel: Axes, x: list[float], y: list[float], colour: object) -> Line2D:
    return panel.plot(x, y, "o", color=colour, markeredgecolor="white", markersize=8, zorder=3)[0]


def _draw_calibration(panel: Axes, assessment: Assessment) -> None:
    """The classes are pooled, since one class alone would seldom fill the bins."""
    found, columns = assessment.predictions, [row.column for row in assessment.classes]
    truth, probabilities = (own[:, columns].ravel() for own in (found.targets, found.probabilities))
    groups, count = found.groups.repeat(len(columns)), 5 if assessment.images < 300 else 10
    bins = np.minimum(probabilities * count, count - 1).astype(int)
    for inside in (bins == number for number in range(count)):
        rate = measured_rate(truth[inside], groups[inside])
        if rate and inside.sum() >= _FEWEST_IN_A_BIN:
            mean = probabilities[inside].mean()
            panel.vlines(mean, rate.low, rate.high, color="0.25", linewidth=1)
            panel.plot(mean, rate.value, marker="s", color="0.25")
    panel.set(xlabel="Predicted probability", ylabel="Share that has the class")
    panel.set_title("Calibration" if len(columns) == 1 else "Calibration, over all classes")
