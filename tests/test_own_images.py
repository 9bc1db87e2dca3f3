"""decide, fit, predict and audit as a user types them, and a grid with its back-test."""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import STUDENT, edit, launch, write_clip, write_embeddings, write_project
from sklearn.metrics import roc_auc_score

from goldcross.labeling.methods import method_names

STUDY = f"""\
datasets:
  spots:
    images: photos
    labels: gold.csv
    size: 16
    encoders: [./clip, {{embeddings: colours.npz}}]
    labelers:
      vlm: {{model: ./clip, prompts: {{benign: a dark spot, malignant: a bright spot}}}}
      vendor: {{scores: scores.csv}}
      both: {{combine: [vlm, vendor], by: weights}}
decision: {{student: {STUDENT}}}
training: {{min_steps: 40, max_epochs: 2}}
"""
RESULTS = Path("results/own")
MODEL = RESULTS / "model/spots"


@pytest.fixture(scope="module", autouse=True)
def decided(tmp_path_factory):
    folder = tmp_path_factory.mktemp("own")
    write_project(folder, labelled=40, unlabelled=140)
    write_clip(folder / "clip")
    write_embeddings(folder)
    (folder / "own.yaml").write_text(STUDY)
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        yield launch("goldcross", "decide", "own.yaml", "--budget", "20").stdout


def test_decide_prints_its_verdicts_and_writes_them(decided):
    table = pd.read_csv(RESULTS / "decision.csv", index_col="labeler")
    scores = pd.read_csv("scores.csv").malignant[:40]
    assert table.labeler_auc["vendor"] == pytest.approx(roc_auc_score(scores.index % 2, scores))
    assert table[["n_gold", "n_weak"]].to_numpy().tolist() == [[40, 140]] * 3
    assert all(verdict.capitalize() in decided for verdict in table.verdict)
    assert pd.read_csv(RESULTS / "decision/forecast.csv").n_gold.max() == 60
    assert "secret" not in (RESULTS / "decision.html").read_text()
    assert "secret" in (RESULTS / "images.html").read_text()


def assert_predicts_well(*options, further_columns=()):
    printed = launch("goldcross", "predict", str(MODEL), "photos", *options).stdout
    table = pd.read_csv(io.StringIO(printed))
    assert list(table) == ["image", "label", "benign", "malignant", *further_columns]
    assert np.allclose(table.benign + table.malignant, 1, atol=1e-5)
    assert (table.label == table[["benign", "malignant"]].idxmax(axis=1)).all()
    assert roc_auc_score(table.index[40:] % 2, table.malignant[40:]) > 0.7


@pytest.mark.slow
def test_fit_trains_and_exports_a_student_by_one_of_the_studys_methods():
    listed = STUDY.replace("decision: {", "decision: {method: [merge, soft], ")
    Path("listed.yaml").write_text(listed.replace("min_steps: 40", "min_steps: 2"))
    printed = launch("goldcross", "fit", "listed.yaml", "--student", STUDENT).stdout
    assert re.search(r'trained by the method "((merge|soft) with \w+|gold only)"', printed)
    assert "on 40 gold images, each held out" in printed
    folder = Path("results/listed/model/spots")
    assert "Each held-out fold picked its own method" in (folder / "README.md").read_text()
    assert (folder / "model.safetensors").exists()


def test_fit_exports_a_student_that_the_head_taught_and_predict_applies_it():
    done = launch("goldcross", "fit", "own.yaml", "--student", STUDENT)
    assert re.search(r"about \d+ min", done.stderr)
    assert "40 gold labels and on the head's probabilities for 140 other images" in done.stdout
    assert "on 40 gold images, each held out" in done.stdout
    assert "The student against the head" in (MODEL / "README.md").read_text()
    assert_predicts_well()


def test_fit_exports_the_head_with_the_auc_that_decide_gave(decided):
    printed = launch("goldcross", "fit", "own.yaml").stdout
    decision = pd.read_csv(RESULTS / "decision.csv").filter(like="model_auc")
    ((auc, low, high),) = decision.drop_duplicates().to_numpy()
    stated = f"{auc:.3f} (90% interval: {low:.3f} to {high:.3f}) on 40 gold images"
    assert stated in printed
    assert stated in (MODEL / "README.md").read_text()
    assert decided.index(f"is about {auc:.3f}") < decided.index("The paper's question")
    model = pd.read_csv(RESULTS / "decision/model.csv")
    assert model.n_gold.tolist() == [40, 60, 80, 160]  # The budget is 20.
    assert model.model_auc[0] == auc
    assert not (MODEL / "model.safetensors").exists()
    assert_predicts_well("--embeddings", "colours.npz", further_columns=["unlike_pool"])


def test_audit_ranks_the_labels_and_shows_them():
    printed = launch("goldcross", "audit", "own.yaml").stdout
    table = pd.read_csv(RESULTS / "audit.csv")
    assert list(table)[:4] == ["dataset", "image", "given", "suggested"]
    assert (table.given != table.suggested).all()
    assert table[table.flagged].suspicion.is_monotonic_decreasing
    assert table.image[0] in (RESULTS / "audit/images.html").read_text()
    assert pd.read_csv(RESULTS / "audit/flips.csv").labeler.tolist() == ["vlm", "vendor", "both"]
    assert "spots: Weak labels of vendor" in printed


def test_a_filled_in_sheet_is_fed_back_and_nothing_is_embedded_or_decoded_again():
    (path,) = (RESULTS / "to-label").iterdir()
    sheet = pd.read_csv(path)
    sheet["label"] = [["Benign", "malignant "][int(name[-5]) % 2] for name in sheet.image]
    sheet.to_csv(path, index=False)
    edit(Path("own.yaml"), "size: 16", f"size: 16\n    more_labels: {path}")
    due = launch("goldcross", "run", "own.yaml", "-n", "--verbose").stdout
    rules = set(re.findall(r"^(?:local)?rule (\w+):", due, re.MULTILINE))
    deciding = {"head", "decide_estimate", "decide_page", "gallery", "all"}
    assert rules == {"labels", "look_alikes", "score", "read_embeddings", "check"} | deciding
    launch("goldcross", "decide", "own.yaml")
    assert pd.read_csv(RESULTS / "decision.csv").n_gold.tolist() == [60] * 3
    assert pd.read_csv(path).equals(sheet)


@pytest.mark.slow
def test_a_grid_of_the_methods_with_a_back_test(project):
    grid = f"{{student: {STUDENT}, gold: 20, weak: 30, seeds: 1, method: [merge, clean, probe]}}"
    edit(Path("small.yaml"), f"{{student: {STUDENT}, gold: 8, weak: [0, 30], seeds: 2}}", grid)
    edit(Path("small.yaml"), "{min_steps: 150}", "{min_steps: 9}\nbacktest: {linear_seeds: 3}")
    launch("goldcross", "run", "small.yaml")
    cells = pd.read_csv("results/small/tables/cells.csv").fillna("").set_index("method").auc
    draws = pd.read_csv("results/small/tables/backtest-draws.csv")
    assert draws.students.tolist() == ["trained", *["linear"] * 3]
    assert draws.gain[0] == pytest.approx(cells["merge"] - cells[""])
    assert set(draws.picked) <= {"gold only", *method_names()}
    assert Path("results/small/figures/backtest.png").exists()
    assert "Back-test of the decision" in Path("results/small/report.html").read_text()
