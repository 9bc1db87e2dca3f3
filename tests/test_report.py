"""The tables, figures, pages and texts that people read."""

import re
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from cases import build_case, head_of, simulate
from helpers import make_dataset
from hypothesis import given
from hypothesis import strategies as st

from goldcross.analysis.collect import collect_tables
from goldcross.analysis.frames import ARM, read_frame, write_frame
from goldcross.analysis.labelers import assess_labelers
from goldcross.analysis.specs import AssessedLabeler
from goldcross.analysis.study import analyse_study
from goldcross.analysis.unfinished import read_cells
from goldcross.audit.findings import audit_labels
from goldcross.audit.testbed import run_testbed
from goldcross.base.errors import StudyError
from goldcross.base.files import write_arrays, write_json
from goldcross.decision.advice import advise
from goldcross.labeling.rule import LabelRule
from goldcross.report import figures
from goldcross.report.audit import write_audit
from goldcross.report.conclusion import answer
from goldcross.report.decision import write_decision
from goldcross.report.figures import write_figures
from goldcross.report.formats import as_latex, as_markdown
from goldcross.report.gallery import gallery_page
from goldcross.report.page import report_pages
from goldcross.report.results import Results
from goldcross.report.specs import Comparisons, DecisionContext, DescribedLabeler
from goldcross.report.tables import write_tables
from goldcross.report.testbed import write_testbed
from goldcross.training.settings import Cell

NASTY = r"=<script>$\oops{_|"
SETTINGS = dict(
    zip(ARM, ["d", "net", "vlm", "none", "map", "none", "merge", "fair", "stratified"], strict=True)
)
DATASET = make_dataset([0, 1] * 40, ["train", "train", "test", "test"] * 20, classes=["a", NASTY])
DATASETS, PIXELS = {"d": DATASET}, {"d": np.zeros((80, 4, 4, 3), np.uint8)}

NEW_FIGURE = '''\
"""The test AUC of every cell, where 0 < AUC."""

from matplotlib.figure import Figure


def draw(results):
    figure = Figure()
    figure.subplots().scatter(results.cells.n_gold, results.cells.auc)
    yield "aucs", figure
'''


def analysed(folder, gains, seeds=3):
    """The results of a study with these mean gains at 10, 100 and 1,000 gold labels."""
    test = DATASET.targets[DATASET.labelled_in("test")]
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

    tables, _ = analyse_study(read_cells(folder)[0], DATASETS, [], [])
    # Of the 40 test images, the labeler misses 4 positives and adds 1.
    scores = np.where(DATASET.targets, 0.9, 0.1)
    scores[[3, 7, 11, 15, 2]] = np.where(DATASET.targets, 0.4, 0.6)[[3, 7, 11, 15, 2]]
    labeler = AssessedLabeler("d", "vlm", LabelRule(None, "top"), ["map"], ["none", "confident"])
    for name, table in (tables | assess_labelers([labeler], [[scores]], DATASETS)[0]).items():
        write_frame(table, folder / f"{name}.csv")
    return Results.load(folder, Comparisons())


def report_of(results, folder):
    write_figures(results, folder / "figures")
    page, _ = report_pages(
        results,
        study=NASTY,
        datasets=DATASETS,
        pixels=PIXELS,
        credits={"d": "Public."},
        labelers=[DescribedLabeler("d", "vlm", "x", ["{}"], {NASTY: [NASTY]}, "top")],
        tables=folder,
        mistakes=read_frame(folder / "mistakes.csv"),
        figures=folder / "figures",
    )
    return page


@pytest.mark.parametrize(
    ("gains", "seeds", "start"),
    [
        (
            (0.2, 0.1, -0.1),
            3,
            r"The crossover is at about 316 gold labels \(90% interval: 30\d to 3\d\d\)\. With",
        ),
        (
            (0.2, 0.1, -0.1),
            1,
            r"The crossover is at about 316 gold labels \(no interval, because .* one seed\)",
        ),
        (
            (0.2, 0.1, 0.1),
            3,
            r"The crossover is above 1,000 .*: over 1,000\)\. Up to that count, add",
        ),
        ((-0.1, -0.1, -0.1), 3, r"The crossover is below 10 .* train on gold alone"),
        ((0.2, 0.02, 0.0), 3, r"The gain from weak labels falls below 0.01 AUC at about 316 "),
        ((-0.05, 0.04, 0.03), 3, r".* As an exception, weak labels hurt at 10 gold labels.$"),
        ((-0.1, 0.03, 0.02), 3, r".* As an exception, weak labels helped at 100, 1,000 gold"),
        ((0.001, 0.0, 0.0), 3, r"Weak labels gain less than 0.01 AUC even at 10 "),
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
    results = analysed(tmp_path, (0.2, 0.1, -0.1))
    write_tables(results, [tmp_path / "filters.tex", tmp_path / "filters.md"])
    report = report_of(results, tmp_path)
    for page in (
        report,
        gallery_page(NASTY, DATASETS, PIXELS, read_frame(tmp_path / "mistakes.csv")),
    ):
        assert "&lt;script&gt;" in page
        assert "<script>" not in page
    assert report.count("<img") == 2 + 5
    assert "Further figures" not in report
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


@pytest.fixture
def add_figure(tmp_path, monkeypatch):
    """A function that adds a module to the package `figures`, without touching the source tree."""
    folder = tmp_path / "plugins"
    folder.mkdir()
    monkeypatch.setattr(figures, "__path__", [*figures.__path__, str(folder)])
    yield (folder / "added.py").write_text
    sys.modules.pop(f"{figures.__name__}.added", None)


def test_a_new_figure_is_one_file(tmp_path, add_figure):
    add_figure(NEW_FIGURE)
    report = report_of(analysed(tmp_path, (0.2, 0.1, -0.1)), tmp_path)
    assert {path.name for path in tmp_path.glob("figures/aucs.*")} == {"aucs.png", "aucs.pdf"}
    further = report.partition("<h2>Further figures</h2>")[2].partition("<h2>")[0]
    assert further.count('<img src="data:image/png') == 1
    assert "<figcaption>The test AUC of every cell, where 0 &lt; AUC.</figcaption>" in further


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def draw", "def paint", r"added\.py: has no function `draw`"),
        ('"aucs"', '"confusion+d+vlm"', r"another figure is also named 'confusion\+d\+vlm'"),
    ],
)
def test_a_faulty_figure_module_is_refused(tmp_path, add_figure, old, new, message):
    add_figure(NEW_FIGURE.replace(old, new))
    with pytest.raises(StudyError, match=message):
        write_figures(analysed(tmp_path, (0.2, 0.1, -0.1)), tmp_path / "figures")
    assert not (tmp_path / "figures").exists()


def test_a_cell_that_was_planned_twice_is_collected_once(tmp_path):
    measured = ["auc", "accuracy", "calibration_error", "steps", "seconds", "peak_memory_mb"]
    counts = ["n_gold_used", "n_weak_used", "n_validation_used", "n_test", "n_test_copies"]
    record = SETTINGS | dict.fromkeys([*measured, *counts, "device", "precision"], 1)
    write_json(tmp_path / "metrics.json", record | {"n_gold": 40, "n_weak": 40, "seed": 0})
    absent = Cell(**SETTINGS, n_gold="all", n_weak="all", seed=1)
    missing = [absent, replace(absent, dataset="unprepared")]
    tables = collect_tables([tmp_path / "metrics.json"] * 2, [["a"], ["b", "a"]], missing, DATASETS)
    assert tables["cells"].experiments.tolist() == ["a|b"]
    assert tables["missing"].n_gold.tolist() == tables["missing"].n_weak.tolist() == [40, np.inf]


def simulated_case(n_classes):
    dataset, features, scores, _ = simulate(np.arange(200) % n_classes, 40)
    dataset = replace(dataset, classes=[*dataset.classes[:-1], NASTY])
    return dataset, build_case(dataset, features, scores)


def assert_no_missing_value_shows(text):
    assert not re.search(r"\b(nan|None|inf)\b(?! of)", re.sub(r'src="[^"]*"', "", text))


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_decisions_files(tmp_path, n_classes):
    dataset, case = simulated_case(n_classes)
    advice = {"d": advise(case, "d", ["merge", "soft"], 20)}
    context = {"d": DecisionContext("net", ["patient"], ["old.csv"])}
    folder, results = tmp_path / "new", tmp_path / "results"
    models = {"d": head_of(case)}
    write_decision(NASTY, str(tmp_path), advice, models, context, {"d": dataset}, folder, results)
    text, page = ((folder / f"decision.{end}").read_text() for end in ("txt", "html"))
    (sheet,) = results.glob("to-label/*.csv")
    assert list(read_frame(sheet)) == ["image", "label", "patient"]
    assert f'more_labels: ["old.csv", "results/to-label/{sheet.name}"]' in text
    assert read_frame(folder / "decision.csv").verdict.item().capitalize() in text
    auc = models["d"].scores.auc
    today = read_frame(folder / "decision.csv").filter(like="model_auc").iloc[0].tolist()
    assert today == pytest.approx([auc.value, auc.low, auc.high], abs=1e-4)
    assert read_frame(folder / "decision/model.csv").n_gold.tolist() == [40, 80, 160]
    for shown in (text, page):
        assert shown.index(f"is about {auc.value:.3f}") < shown.index("The paper's question")
    assert ("By class" in page) == (n_classes == 3)
    assert n_classes == 3 or len(text.strip().splitlines()) <= 25
    assert "<script>" not in page
    assert_no_missing_value_shows(text + page)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_the_audits_files(tmp_path, n_classes):
    dataset, case = simulated_case(n_classes)
    findings = {"d": audit_labels(case, "d", head_of(case).probabilities)}
    pixels = {"d": np.zeros((200, 4, 4, 3), np.uint8)}
    write_audit(NASTY, findings, {"d": dataset}, pixels, tmp_path, tmp_path / "results")
    text, page = ((tmp_path / name).read_text() for name in ("audit.txt", "audit/images.html"))
    suspects = read_frame(tmp_path / "audit.csv")
    assert "position" not in suspects
    assert page.count("<img") == suspects.groupby("source").flagged.sum().clip(upper=56).sum() > 0
    assert "d: Weak labels of vlm" in text
    assert ("Threshold" in text) == (n_classes == 2)
    assert "<script>" not in page
    assert_no_missing_value_shows(text + page)


def test_the_testbeds_files(tmp_path):
    settings = {"draws": 2000, "seed": 0, "slope": 2, "slopes": [1, 4], "planted": 0.2}
    settings["flips"] = [(0.2, 0.2), (0.1, 0.3)]
    write_testbed("noise", settings, run_testbed(**settings), tmp_path)
    names = {"posterior", "boundary", "detection"}
    for pattern in "tables/*.csv", "figures/*.png", "figures/*.pdf":
        assert {path.stem for path in tmp_path.glob(pattern)} == names
    assert (tmp_path / "report.html").read_text().count("<img") == 3
    assert len((tmp_path / "answer.txt").read_text().splitlines()) == 4
