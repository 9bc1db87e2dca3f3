"""The gains of arms that differ only in their method, recipe or projection."""

from collections.abc import Iterator

import pandas as pd
from matplotlib.figure import Figure

from goldcross.analysis.frames import ARM, Arm, best_points, select
from goldcross.report import drawing
from goldcross.report.numbers import count
from goldcross.report.results import Results
from goldcross.report.titles import arm_slug, arm_title

PREFIX = "variants+"
_VARIED = ["projection", "recipe", "method"]


def draw(results: Results) -> Iterator[tuple[str, Figure]]:
    shared = [key for key in ARM if key not in _VARIED]
    for values, gains in results.gains.query("control == 'none'").groupby(shared, sort=False):
        if len(gains.groupby(_VARIED)) > 1:
            arm = dict(zip(shared, values, strict=True)) | dict.fromkeys(_VARIED, "")
            yield PREFIX + arm_slug(arm), _figure(arm, gains, results.crossover)


def _figure(arm: Arm, gains: pd.DataFrame, crossovers: pd.DataFrame) -> Figure:
    varied = [key for key in _VARIED if gains[key].nunique() > 1]
    lines = {}
    for _, points in gains.groupby(_VARIED):
        best = select(crossovers, points.iloc[0][ARM].to_dict()).query("n_weak == 'best'").iloc[0]
        settings = ", ".join(f"{key} {best[key]}" for key in varied)
        where = f"at {count(best.estimate)}" if best.status == "found" else best.status
        lines[f"{settings}: crossover {where}"] = best_points(points)
    figure = drawing.new_figure(8, 4.2)
    panel = figure.subplots()
    drawing.draw_gains(panel, lines, list(drawing.styles_for(lines).values()))
    drawing.gold_axis(panel, gains.n_gold)
    panel.set(ylabel="Gain in AUC, at the best weak count")
    legend = [*drawing.legend_of(panel), drawing.tie_legend()]
    return drawing.finish(figure, arm_title(arm), legend, columns=2)
