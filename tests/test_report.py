import re

import numpy as np
import pandas as pd
import pytest
from helpers import make_dataset
from hypothesis import given
from hypothesis import strategies as st

from goldcross.analysis.frames import ARM, read_frame, write_frame
from goldcross.analysis.labelers import assess_labelers
from goldcross.analysis.study import analyse_study
from goldcross.base.files import write_arrays, write_json
from goldcross.report import READABLE_TABLES
from goldcross.report.figures import write_figures
from goldcross.report.formats import as_latex, as_markdown
from goldcross.report.gallery import write_gallery
from goldcross.report.page import write_pages
from goldcross.report.results import Results
from goldcross.report.tables import write_tables
from goldcross.report.words import answer

NASTY = r"=<script>$\oops{_|"
SETTINGS = dict(
    zip(ARM, ["d", "net", "vlm", "none", "map", "none", "merge", "fair", "stratified"], strict=True)
)


def analysed(folder, gains, seeds=3):
    """Tables for the given mean gains at 10, 100 and 1,000 gold labels."""
    dataset = make_dataset(
        [0, 1] * 40, ["train", "train", "test", "test"] * 20, classes=["a", NASTY]
    )
    dataset.save(folder / "labels.npz")
    test = dataset.targets[dataset.labelled_in("test")]
    write_arrays(folder / "predictions.npz", targets=test, logits=test * 1.0)
    recipe = {"augment": [], "decay": True, "patience": None}
    recipe |= dict.fromkeys(
        ["batch_size", "weight_decay", "learning_rate", "max_epochs", "min_steps"], 1
    )
    record = {"spec": {"recipe": recipe, "size": 4}, "versions": {"torch": 1, "timm": 1}}
    write_json(folder / "metrics.json", SETTINGS | record | {"start_weights": "random"})
    run = {
        "path": folder / "metrics.json",
        "steps": 1,
        "n_weak_used": 50,
        "n_test_copies": 0,
        "device": "cpu",
        "precision": "fp32",
    }
    cells = [
        SETTINGS
        | run
        | ({} if weak else dict.fromkeys(ARM[2:7], ""))
        | {"n_gold": gold, "n_weak": weak, "seed": seed, "auc": 0.7 + bool(weak) * change}
        for gold, gain in zip([10, 100, 1000], gains, strict=True)
        for weak in (0, 50)
        for seed, change in enumerate(gain + np.array([0, -0.002, 0.002])[:seeds])
    ]
    write_frame(pd.DataFrame(cells), folder / "cells.csv")
    write_frame(pd.DataFrame(cells)[:0], folder / "missing.csv")

    def outputs(*names):
        return {name: folder / f"{name}.csv" for name in names}

    labels, spec = [folder / "labels.npz"], {"datasets": ["d"], "coarse": []}
    written = outputs(*READABLE_TABLES, "resamples") | {"draws": folder / "backtest-draws.csv"}
    analyse_study(spec, folder / "cells.csv", labels, written)
    # Of the 40 test images, the labeler misses 4 positives and adds 1.
    scores = np.where(dataset.targets, 0.9, 0.1)
    scores[[3, 7, 11, 15, 2]] = np.where(dataset.targets, 0.4, 0.6)[[3, 7, 11, 15, 2]]
    write_arrays(folder / "scores.npz", scores=scores)
    asked = {"dataset": "d", "labeler": "vlm", "covers": None, "threshold": "top"}
    spec["labelers"] = [asked | {"projections": ["map"], "filters": ["none", "confident"]}]
    assess_labelers(
        spec,
        labels,
        [folder / "scores.npz"],
        outputs("labelers", "filters", "confusion", "mistakes"),
    )
    return Results.load(folder)


@pytest.mark.parametrize(
    ("gains", "seeds", "start"),
    [
        (
            (0.2, 0.1, -0.1),
            3,
            r"The crossover is at about 316 gold labels \(90% interval: 30\d to 3\d\d\): with",
        ),
        (
            (0.2, 0.1, -0.1),
            1,
            r"The crossover is at about 316 gold labels \(no interval, as a point has one seed\)",
        ),
        ((0.2, 0.1, 0.1), 3, r"The crossover is above 1,000 .*: over 1,000\): up to there, add"),
        ((-0.1, -0.1, -0.1), 3, r"The crossover is below 10 .* train on gold alone"),
        ((0.2, 0.02, 0.0), 3, r"The gain from weak labels fades below 0.01 AUC at about 316 "),
        ((-0.05, 0.04, 0.03), 3, r".* As an exception, weak labels hurt at 10 gold labels.$"),
        ((-0.1, 0.03, 0.02), 3, r".* As an exception, weak labels helped at 100, 1,000 gold"),
        ((0.001, 0.0, 0.0), 3, r"Weak labels gain less than 0.01 AUC already at 10 "),
        ((0.011, 0.01, 0.009), 3, r"This study cannot tell .* under 10 to over 1,000 gold"),
    ],
)
def test_the_answer(tmp_path, gains, seeds, start):
    results = analysed(tmp_path, gains, seeds)
    assert re.match(start, answer(SETTINGS, results.crossover, results.gains))


def test_the_labelers_tables(tmp_path):
    results = analysed(tmp_path, (0.2, 0.1, -0.1))
    assert results.labelers.accuracy.item() == 35 / 40
    assert results.labelers.auc.item() == results.labelers.task_auc.item() == pytest.approx(0.99)
    assert results.confusion["count"].tolist() == [19, 1, 4, 16]
    assert results.filters[["coverage", "accuracy"]].to_numpy().tolist() == [
        [1, 35 / 40],
        [16 / 40, 1],
    ]
    assert sorted(read_frame(tmp_path / "mistakes.csv").position) == [2, 3, 7, 11, 15]
    assert results.students.weak_ceiling.item() == pytest.approx(0.9)


def test_a_class_name_stays_text_in_every_output(tmp_path):
    analysed(tmp_path, (0.2, 0.1, -0.1))
    spec = {"departures": None}
    write_figures(spec, tmp_path, tmp_path / "figures")
    write_tables(spec, [tmp_path / "filters.tex", tmp_path / "filters.md"])
    np.save(tmp_path / "pixels.npy", np.zeros((80, 4, 4, 3), np.uint8))
    labeler = {
        "dataset": "d",
        "labeler": "vlm",
        "source": "x",
        "templates": ["{}"],
        "prompts": {NASTY: [NASTY]},
    }
    pages = [tmp_path / "report.html", tmp_path / "images.html"]
    write_pages(
        spec
        | {"study": NASTY, "datasets": ["d"], "credits": {"d": "Public."}, "labelers": [labeler]},
        labels=[tmp_path / "labels.npz"],
        pixels=[tmp_path / "pixels.npy"],
        tables=tmp_path,
        mistakes=tmp_path / "mistakes.csv",
        figures=tmp_path / "figures",
        outputs=pages[:1],
    )
    shown = {"labels": [tmp_path / "labels.npz"], "pixels": [tmp_path / "pixels.npy"]}
    shown["mistakes"] = tmp_path / "mistakes.csv"
    write_gallery({"study": NASTY, "datasets": ["d"]}, shown, pages[1])
    for page in pages:
        assert "&lt;script&gt;" in page.read_text()
        assert "<script>" not in page.read_text()
    assert pages[0].read_text().count("<img") == 2 + 5
    assert ",=" not in (tmp_path / "confusion.csv").read_text()
    table = pd.DataFrame({"x": [NASTY]})
    assert r"=\textless{}script\textgreater{}\$\textbackslash{}oops\{\_\textbar{} \\" in as_latex(
        table
    )
    assert r"| =\<script\>\$\\oops{\_\| |" in as_markdown(table)


@given(st.lists(st.text("=+-@'NAa01,\" ", min_size=1), min_size=1))
def test_names_survive_a_csv(tmp_path_factory, names):
    path = tmp_path_factory.mktemp("csv") / "table.csv"
    write_frame(pd.DataFrame({"image": names, "auc": -1}), path)
    assert read_frame(path).image.tolist() == names
