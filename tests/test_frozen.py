"""The recipe `frozen` and the study `law`, through the workflow."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from helpers import STUDENT, edit, launch, plan_study

from goldcross.base.files import read_arrays, read_json

STUDY = f"""\
compare: law
datasets:
  spots:
    images: photos
    labels: gold.csv
    find_groups: false
    size: 16
    split: {{test: 0.3, validation: 0}}
    labelers: {{vendor: {{scores: scores.csv}}}}
graded:
  encoder: test_efficientnet.untrained
  labelers: {{few: {{labels: 6}}}}
experiments:
  main: &main
    student: {STUDENT}
    recipe: frozen
    gold: [0, 4, 30]
    weak: [0, 40]
    seeds: 3
  methods: {{<<: *main, labeler: few, method: [forward, head], gold: 30}}
"""
CELLS = Path(f"results/cold/cells/spots/{STUDENT}/frozen")
ONE_CELL = CELLS / "few+forward/gold-30_weak-40_seed-1/metrics.json"
PAPER_EXPERIMENTS = [
    *("pcam", "noise_pcam", "noise_chest", "students", "filter", "isic", "chest", "second_labeler"),
]


def run(*options):
    return launch("goldcross", "run", "cold.yaml", *options)


def finished_at():
    return {path: read_json(path)["finished_at"] for path in CELLS.rglob("metrics.json")}


@pytest.fixture(scope="module")
def fitted(pristine, tmp_path_factory):
    folder = shutil.copytree(pristine, tmp_path_factory.mktemp("frozen") / "study")
    (folder / "cold.yaml").write_text(STUDY)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        yield run()


def test_one_job_fits_every_cell_and_the_report_tests_the_claim(fitted):
    assert "30 cells, 30 to train now" in fitted.stderr
    assert len(list(Path("results/cold/logs/frozen_batch").iterdir())) == 1
    assert "recipe frozen, 2 labelers" in fitted.stdout
    page = Path("results/cold/report.html").read_text()
    assert all(words in page for words in ("graded labeler", "At 10 times the penalty"))
    assert Path("results/cold/figures/law.png").exists()
    cells = pd.read_csv("results/cold/tables/cells.csv").query("method != 'head'")
    assert (cells.auc_weaker_penalty != cells.auc_stronger_penalty).mean() > 0.9


@pytest.mark.usefixtures("fitted")
def test_each_seed_has_its_own_labeler_whose_images_take_no_other_part():
    (file,) = Path("results/cold/work/graded").iterdir()
    assert len({scores.tobytes() for scores in read_arrays(file).values()}) == 3
    splits = pd.read_csv("results/cold/tables/splits.csv").split.value_counts()
    assert splits["aside"] > 15
    edit(Path("cold.yaml"), "weak: [0, 40]", f"weak: {splits['train'] + 1}")
    refused = launch("goldcross", "status", "cold.yaml", check=False)
    Path("cold.yaml").write_text(STUDY)
    assert f"the pool has {splits['train']} images" in refused.stderr


@pytest.mark.usefixtures("fitted")
def test_a_cell_that_is_forced_alone_is_the_same_and_imports_no_torch(monkeypatch):
    before, times = read_json(ONE_CELL), finished_at()
    predictions = ONE_CELL.with_name("predictions.npz").read_bytes()
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imported = run("--verbose", "--force", str(ONE_CELL)).stderr
    assert "goldcross.core.logistic" in imported
    assert "| torch" not in imported.replace("  ", "")
    assert [path for path, time in finished_at().items() if time != times[path]] == [ONE_CELL]
    assert read_json(ONE_CELL)["trained_weights"] == before["trained_weights"]
    assert ONE_CELL.with_name("predictions.npz").read_bytes() == predictions


@pytest.mark.usefixtures("fitted")
def test_a_lost_cell_alone_is_fitted_again():
    times = finished_at()
    shutil.rmtree(ONE_CELL.parent)
    assert "1 to train now" in run("--until", "collect").stderr
    assert [path for path, time in finished_at().items() if time != times[path]] == [ONE_CELL]
    assert "30 to train now" in run("-n", "--forcerun", "frozen_batch").stderr


@pytest.mark.parametrize(
    ("old", "new", "stale"),
    [
        ("seeds: 3", "seeds: 4", set()),
        ("{labels: 6}", "{labels: 8}", {"few"}),
        ("scores.csv}", "scores.csv, threshold: 0.1}", {"vendor"}),
        ("compare: law", "training: {penalty: 1}", {"few", "vendor", None}),
        ("compare: law", "training: {min_steps: 1}", set()),
    ],
)
def test_an_edit_makes_just_the_cells_stale_that_it_changes(project, old, new, stale):
    Path("cold.yaml").write_text(STUDY)
    before = plan_study("cold.yaml", check_students=False).cells
    edit(Path("cold.yaml"), old, new)
    after = plan_study("cold.yaml", check_students=False).cells
    changed = (job for key, job in before.items() if job.spec != after[key].spec)
    assert {json.loads(job.spec)["cell"]["labeler"] for job in changed} == stale


def test_the_frozen_variant_of_the_paper_has_all_its_cells_and_says_how_it_differs(project):
    Path("mine.yaml").write_text(
        "extends: paper-frozen\nexperiments: {"
        + ", ".join(f"{name}: {{seeds: 3}}" for name in PAPER_EXPERIMENTS)
        + "}"
    )
    frozen, paper = plan_study("mine.yaml"), plan_study("paper")
    assert {key.replace("/frozen/", "/paper/") for key in frozen.cells} == paper.cells.keys()
    assert json.loads(frozen.jobs["compare"][""].spec)["departures"] == ["another recipe (frozen)"]
