"""Print and draw the findings that no study's report has a figure for.

python benchmarks/finding_figures.py FOLDER

FOLDER holds the results of findings/table-1.yaml, findings/recipes.yaml and search_coverage.py.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from goldcross.analysis.estimates import CellAUCs
from goldcross.analysis.frames import arms, read_frame
from goldcross.base.files import read_arrays, read_json
from goldcross.core.crossover import locate
from goldcross.core.resampling import influence, resampling_noise
from goldcross.paper.published import TABLE_1
from goldcross.paper.statistics import Censored
from goldcross.report import drawing


def study_of(results: Path) -> CellAUCs:
    noise = read_arrays(results / "work/resamples.npz")["noise"]
    return CellAUCs(read_frame(results / "tables/cells.csv"), noise)


def table_1(results: Path, panel) -> pd.DataFrame:
    """From the cells that are finished. The sample names no slides, so each patch is a group."""
    files, rows = sorted(results.glob("table-1/cells/*/*/*/*/*/metrics.json")), []
    saved = [read_arrays(file.with_name("predictions.npz")) for file in files]
    influences = (influence(own["targets"], own["logits"]) for own in saved)
    noise = resampling_noise(influences, saved[0]["image"])
    study = CellAUCs(pd.DataFrame(map(read_json, files)), noise)
    for n_gold, cells in study.cells.groupby("n_gold"):
        auc = study.where(n_gold=n_gold).mean()
        rows.append([n_gold, auc.mean, *auc.bounds, TABLE_1[0][n_gold], len(cells)])
    table = pd.DataFrame(rows, columns=["n_gold", "auc", "low", "high", "published", "seeds"])
    ours, theirs = drawing.styles_for(range(2)).values()
    panel.plot(table.n_gold, table.auc, label="measured on the sample, with 90% intervals", **ours)
    panel.vlines(table.n_gold, table.low, table.high, color=ours["color"])
    panel.plot(table.n_gold, table.published, label="published", linestyle="--", **theirs)
    drawing.gold_axis(panel, table.n_gold)
    panel.set(ylabel="Test AUC on gold labels alone")
    return table.assign(gap=table.auc - table.published)


def recipes(results: Path, panel) -> pd.DataFrame:
    """Each frozen crossover is on the gold counts of the fine-tuned one, but has all its seeds."""
    study, rows = study_of(results / "recipes"), []
    for arm, cells in arms(study.where(recipe="fair").cells):
        counts = sorted(set(cells.n_gold))
        own = study.where(dataset=arm["dataset"], labeler=[arm["labeler"], ""], n_gold=counts)
        row = {"pair": f"{arm['dataset']}, {arm['labeler']}", "ends": (counts[0], counts[-1])}
        gains = {recipe: own.where(recipe=recipe).gains() for recipe in ("fair", "frozen")}
        for recipe, points in gains.items():
            found = locate(points.curve("best"))
            row[recipe] = np.round([found.count, found.low, found.high], 1)
        tuned, frozen = map(Censored.log_crossover, gains.values())
        row["ratio"] = np.round([*vars(frozen.minus_mean_of([tuned]).finding().exp()).values()], 2)
        rows.append(row)
    table, heights = pd.DataFrame(rows), -np.arange(len(rows))
    ends = np.array(table.ends.tolist()) * [1 / 1.3, 1.3]
    titles = {"fair": "fine-tuned", "frozen": "frozen"}
    for shift, (recipe, style) in zip((0.1, -0.1), drawing.styles_for(titles).items(), strict=True):
        count, low, high = np.clip(np.stack(table[recipe]).T, *ends.T)
        panel.hlines(heights + shift, low, high, color=style["color"])
        panel.plot(count, heights + shift, linestyle="", label=titles[recipe], **style)
    panel.set_yticks(heights, table.pair)
    drawing.gold_axis(panel, [3, 10, 30, 100, 300])
    panel.set(xlabel="Crossover in gold labels, with its 90% interval")
    return table


def search_coverage(results: Path, panel) -> pd.DataFrame:
    table = pd.read_csv(results / "recipes/search-coverage.csv")
    tests = (binomtest(round(r.covered * r.searches), r.searches) for r in table.itertuples())
    table[["low", "high"]] = [test.proportion_ci(0.9) for test in tests]
    heights, pairs = pd.factorize(table.dataset + ", " + table.labeler)
    panel.axvspan(0.85, 0.96, color="0.93", label="target")
    for number, (seeds, style) in enumerate(drawing.styles_for(table.seeds.unique()).items()):
        own, at = table[table.seeds == seeds], 0.1 - 0.2 * number - heights[table.seeds == seeds]
        panel.hlines(at, own.low, own.high, color=style["color"])
        panel.plot(own.covered, at, linestyle="", label=f"up to {seeds} seeds", **style)
    panel.set_yticks(-np.arange(len(pairs)), pairs)
    panel.set(xlabel="Share of searches whose 90% interval holds the truth")
    panel.locator_params(axis="x", steps=[5])
    panel.xaxis.set_major_formatter("{x:.0%}")
    return table


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for finding in (table_1, recipes, search_coverage):
        with drawing.themed():
            figure = drawing.new_figure(6.5, 3.3)
            panel = figure.subplots()
            print(finding(folder / "results", panel).round(3).to_string(index=False), end="\n\n")
            drawing.finish(figure, "", drawing.legend_of(panel))
            drawing.save_figure(figure, folder, finding.__name__.replace("_", "-"))
