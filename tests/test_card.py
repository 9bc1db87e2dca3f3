"""`fit`: its thresholds, its card, and the folder that it exports."""

import json
import os
import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import STUDENT, edit, launch, make_dataset, plan_study
from scipy.stats import norm

from goldcross.base.errors import StudyError
from goldcross.core.operating_point import measured_rate, operating_point
from goldcross.core.training_sets import images_of, training_sets
from goldcross.data.notes import Note
from goldcross.decision.fit_parts import taught_part
from goldcross.decision.head import HeadInputs, head_result
from goldcross.jobs.config import Config
from goldcross.model.card import ModelCard
from goldcross.model.head_export import ExportedEncoder, export_head
from goldcross.report.card import describe_model
from goldcross.report.specs import Credit, ModelFacts, StudentFacts
from goldcross.report.student import student_result
from goldcross.training.parts import Part
from goldcross.training.settings import Recipe

FIT_STUDY = f"""\
datasets:
  spots:
    images: photos
    labels: gold.csv
    size: 16
    split: {{test: 0.3}}
    encoders: [./clip]
    labelers: {{vendor: {{scores: scores.csv}}}}
decision: {{student: {STUDENT}}}
training: {{max_epochs: 2, min_steps: 10}}
"""
MODEL = Path("results/study/model/spots")
FACTS = ModelFacts("d", [Credit("net", "a network", "MIT")], [], 0.9)


def head_inputs(labels, gold, **options):
    labelled = np.arange(len(labels)) < gold
    dataset = make_dataset(labels, labelled=labelled, **options)
    rng = np.random.default_rng(0)
    embeddings = rng.normal(size=(len(labels), 12))
    embeddings[:, : len(dataset.classes)] += 2 * dataset.targets
    dataset = replace(dataset, targets=dataset.targets & labelled[:, None])
    return HeadInputs(dataset, [], embeddings, [12])


def described(inputs):
    return describe_model(FACTS, inputs.dataset, head_result(inputs))


@pytest.mark.parametrize(("patients", "each", "shared"), [(60, 1, 0), (200, 1, 0), (60, 5, 0.8)])
def test_the_threshold_reaches_the_sensitivity_nine_times_in_ten(patients, each, shared):
    rng, groups, reached = np.random.default_rng(0), np.arange(patients).repeat(each), []
    for _ in range(400):
        scores = shared**0.5 * rng.normal(size=patients)[groups]
        scores += (1 - shared) ** 0.5 * rng.normal(size=len(groups))
        point = operating_point(np.ones(len(groups), bool), scores, groups, 0.9)
        reached.append(norm.sf(point.threshold) >= 0.9)
    assert 0.87 < np.mean(reached) < 0.99


def test_too_few_positives_give_no_threshold_and_say_how_many_it_takes():
    def point(positives, per_group=1):
        numbers = np.arange(positives + 10)
        return operating_point(numbers >= 10, numbers, numbers // per_group, 0.9)

    assert (point(21).threshold, point(21).specificity, point(21).needed) == (None, None, 22)
    assert (point(22).threshold, point(22).specificity.value) == (10, 1)
    assert point(0).needed == 22
    assert point(40, per_group=5).threshold is None
    assert point(40, per_group=5).needed > 100
    assert point(40, per_group=100).threshold is None  # All are of one patient.


def test_a_rates_interval_is_wider_for_groups():
    events, numbers = np.arange(100) < 70, np.arange(100)
    alone, grouped = measured_rate(events, numbers), measured_rate(events, numbers // 10)
    assert grouped.low < alone.low < 0.7 < alone.high < grouped.high
    assert measured_rate(events[:0], numbers[:0]) is None


@pytest.mark.parametrize(
    "given", [{"sensitivity": n} for n in (0, 1, 95, "x")] + [{"student": "/"}]
)
def test_bad_options_are_refused(given):
    with pytest.raises(StudyError, match=f"--{next(iter(given))}: must be"):
        Config.parse({"study": "s"} | given)


def test_the_card_says_how_many_labels_a_threshold_takes_and_stresses_cautions():
    inputs = head_inputs(np.arange(100) % 2, gold=20)
    notes = [Note("Patients may repeat.", "caution"), Note("Some values were too high.")]
    card = described(replace(inputs, dataset=replace(inputs.dataset, notes=notes))).card
    assert 'takes 22 images of "c1", and there are 10' in card.summary
    assert card.thresholds == {}
    assert "Note: Patients may repeat." in card.summary
    assert "too high" not in card.summary
    assert "**Patients may repeat.**" in card.readme
    assert "- Some values were too high." in card.readme


def test_a_multi_label_card_scores_each_class_that_it_can():
    labels = np.random.default_rng(1).random((200, 3)) < [0.5, 0.1, 0]
    found = described(head_inputs(labels, gold=120, task="multi-label"))
    rows = re.findall(r"^\| c\d .*", found.card.readme, re.MULTILINE)
    assert re.search(r"0\.\d{3} \(0\.\d{3} to .*\d+% \(\d+% to", rows[0])
    assert "needs 22 positives" in rows[1]
    assert "too few labels" in rows[2]
    assert list(found.card.thresholds) == ["c0"]
    assert found.plot.startswith(b"\x89PNG")
    assert not re.search(r"\b(nan|None)\b", found.card.readme.partition("## Use")[0])


def test_the_card_of_a_student_that_a_method_trained():
    inputs, none = head_inputs(np.arange(100) % 2, gold=60), np.empty(0, int)
    dataset, gold = inputs.dataset, np.arange(60)
    sets = training_sets(dataset.targets, gold, none, None)
    logits = 3 * dataset.targets + np.random.default_rng(0).normal(size=dataset.targets.shape)
    predicted = [
        (Part(held_out, "gold only", "", sets), logits[held_out])
        for held_out in (*np.array_split(gold, 3), none)
    ]
    student = StudentFacts("net", 16, Recipe(0.001, ["hflip"], True, min_steps=10))
    facts, result = replace(FACTS, student=student), student_result(dataset, predicted)
    card = describe_model(facts, dataset, head_result(inputs), result).card
    assert 'net, trained by the method "gold only" on 60 gold' in card.summary
    assert "on 60 gold images, each held out" in card.summary
    assert "Each held-out fold picked its own method: gold only (3)." in card.readme
    assert (card.classes, len(card.shifts), list(card.thresholds)) == (["c0", "c1"], 2, ["c1"])
    assert not re.search(r"\b(nan|None)\b", card.readme.partition("## Use")[0])


def test_a_folds_teacher_sees_no_label_of_that_fold():
    inputs = head_inputs(np.arange(120) % 2, gold=60)
    dataset = replace(inputs.dataset, group=(np.arange(120) % 30).astype(str))
    part = taught_part(replace(inputs, dataset=dataset), "d", 0)
    (taught,) = part.training_sets
    assert taught.balanced
    assert not np.isin(dataset.group[images_of([taught])], dataset.group[part.held_out]).any()
    assert ((taught.targets[~taught.gold] > 0) & (taught.targets[~taught.gold] < 1)).all()
    # The same fold, with its labels made wrong.
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("goldcross.decision.fit_parts.deal_folds", lambda *_: [part.held_out])
        targets = dataset.targets.copy()
        targets[part.held_out] ^= True
        flipped = replace(inputs, dataset=replace(dataset, targets=targets))
        assert np.array_equal(taught_part(flipped, "d", 0).training_sets[0].targets, taught.targets)


def test_an_export_that_disagrees_with_the_head_is_refused(tmp_path, monkeypatch):
    from goldcross.model.head_graph import write_model

    inputs = head_inputs(np.arange(100) % 2, gold=60)
    head, card = head_result(inputs).head, ModelCard(["a", "b"], "binary", 1, [], {}, "", "")
    encoders = [ExportedEncoder(None, inputs.embeddings[:4])]
    assert export_head(head, encoders, card, [], tmp_path).settings.embedding_widths == [12]
    wrong = replace(head, weights=-head.weights)
    monkeypatch.setattr(
        "goldcross.model.head_export.write_model", lambda _, *rest: write_model(wrong, *rest)
    )
    with pytest.raises(StudyError, match="probabilities are off by"):
        export_head(head, encoders, card, [], tmp_path)


def test_only_a_student_is_tried_and_trained_and_methods_come_from_the_study_file(project):
    def planned(**config):
        jobs = plan_study("study.yaml", all_goals=True, **config).jobs
        trials = {key.partition("/")[0] for key in jobs["try_student"]}
        return {*jobs, *trials} & {"export", "fit_train", "fit_teach", "fit_choose"}

    Path("study.yaml").write_text(FIT_STUDY)
    assert planned() == set()
    assert planned(student=STUDENT) == {"export", "fit_train", "fit_teach"}
    edit(Path("study.yaml"), "decision: {", "decision: {method: [merge], ")
    assert planned() == set()
    assert planned(student=STUDENT) == {"export", "fit_train", "fit_choose"}


def assert_the_snippet_matches_predict():
    printed = launch("goldcross", "predict", str(MODEL), "photos/secret001.png").stdout
    code = re.search(r"```python\n(.*?)```", (MODEL / "README.md").read_text(), re.DOTALL)[1]
    code = code.replace("image.png", str(Path("photos/secret001.png").resolve()))
    code = "import sys; sys.modules.update(goldcross=None, torch=None)\n" + code
    alone = json.loads(launch(sys.executable, "-c", code, cwd=MODEL).stdout.replace("'", '"'))
    header, row = (line.split(",") for line in printed.splitlines())
    assert alone["malignant"] == pytest.approx(float(row[header.index("malignant")]), abs=1e-5)
    return header


def test_fit_exports_the_head_and_a_later_fit_needs_no_torch(project, monkeypatch):
    Path("study.yaml").write_text(FIT_STUDY)
    MODEL.mkdir(parents=True)
    for name in ("model.safetensors", "config.json", "notes.txt"):
        (MODEL / name).write_text("old")
    answer = launch("goldcross", "fit", "study.yaml").stdout
    assert "images of the test split" in answer
    assert "For at least 90% sensitivity" in answer
    files = {"model.onnx", "preprocessing.json", "README.md", "roc-calibration.png", "notes.txt"}
    assert {path.name for path in MODEL.iterdir()} == files
    assert not any(b"secret" in (MODEL / name).read_bytes() for name in files)
    assert assert_the_snippet_matches_predict()[-1] == "unlike_pool"

    held_out = pd.read_csv(MODEL.with_name("held-out.csv")).set_index("image")
    assert list(held_out) == ["label", "benign", "malignant", "in_test_split"]
    gold = pd.read_csv("gold.csv").set_index("file").diagnosis
    assert held_out.label.to_dict() == gold.to_dict()

    before = json.loads((MODEL / "preprocessing.json").read_text())
    Path("blocked").mkdir()
    Path("blocked/torch.py").write_text("raise ImportError('torch was imported')")
    paths = [str(project / "blocked"), os.environ.get("PYTHONPATH", "")]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(paths))
    edit(Path("gold.csv"), "secret000.png,benign\n", "secret000.png,benign\nsecret170.png,benign\n")
    launch("goldcross", "fit", "study.yaml", "--sensitivity", "0.6")
    after = json.loads((MODEL / "preprocessing.json").read_text())
    assert (after["format"], after["sensitivity"], after["jpeg_side"]) == (3, 0.6, 672)
    assert after["thresholds"]["malignant"] > before["thresholds"]["malignant"]


@pytest.mark.slow
def test_a_students_card_gives_both_models_scores_and_speeds(project):
    Path("study.yaml").write_text(FIT_STUDY)
    answer = launch("goldcross", "fit", "study.yaml", "--student", STUDENT).stdout
    assert "on the head's probabilities for 20 other images" in answer
    card = (MODEL / "README.md").read_text()
    for model in ("This student", "The head with its encoders"):
        assert re.search(rf"^\| {model} (\| [01]\.\d+ \(.*?\) ){{2}}\| [\d,.]+ \|$", card, re.M)
    assert assert_the_snippet_matches_predict()[-1] == "malignant"
    assert {path.name for path in MODEL.parent.iterdir()} == {"spots", "held-out.csv"}


@pytest.mark.slow
def test_two_data_sets_share_one_table_and_one_takes_embeddings(project):
    names = sorted(path.name for path in Path("photos").iterdir())
    values = np.random.default_rng(0).normal(size=(len(names), 5))
    np.savez("mine.npz", image=names, embedding=values + np.arange(len(names))[:, None] % 2)
    Path("other.csv").write_text(Path("gold.csv").read_text().replace("benign", "fine"))
    second = "  given: {images: photos, labels: other.csv, size: 16, "
    second += "encoders: [{embeddings: mine.npz}, ./clip]}\ndecision:"
    Path("study.yaml").write_text(FIT_STUDY.replace("decision:", second))
    launch("goldcross", "fit", "study.yaml")
    held_out = pd.read_csv(MODEL.with_name("held-out.csv"))
    assert held_out.groupby("dataset").fine.count().to_dict() == {"given": 160, "spots": 0}
    given = [str(MODEL.with_name("given")), "photos", "--embeddings", "mine.npz"]
    assert len(launch("goldcross", "predict", *given).stdout.splitlines()) == 181
