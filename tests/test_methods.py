"""What each method trains on, and that none of them can see a held-out label."""

import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from cases import build_case, make_case, simulate
from helpers import STUDENT, launch, learnable, make_dataset, train_cell
from sklearn.metrics import roc_auc_score

from goldcross.base.files import write_arrays
from goldcross.core.question import Question
from goldcross.core.training_sets import WeakLabels, training_sets
from goldcross.decision.advice import advise
from goldcross.decision.case import Candidate
from goldcross.decision.estimator import predict_held_out
from goldcross.decision.fit_parts import pick_and_label
from goldcross.jobs.config import Config
from goldcross.jobs.stage import Job
from goldcross.labeling import methods
from goldcross.labeling.labeler import Labeler
from goldcross.labeling.methods import PROBE, LabelKind, load_method, method_names
from goldcross.labeling.rule import LabelRule
from goldcross.noise.forward import mixing_matrix
from goldcross.stages import train
from goldcross.training.batches import Images, shuffled_batches
from goldcross.training.losses import batch_loss
from goldcross.training.settings import Cell, Recipe

METHODS = [name for name in method_names() if name != PROBE]
TRUTH = np.eye(2, dtype=bool)[[0, 1, 0, 1, 0, 1]]
WRONG = WeakLabels(~TRUTH, np.ones_like(TRUTH))
GOLD, WEAK = np.array([0, 1]), np.array([1, 2, 3, 4])
TASKS = {
    "binary": np.arange(300) % 2,
    "multi-class": np.arange(300) % 3,
    "multi-label": np.random.default_rng(0).random((300, 3)) < 0.4,
}


NEW_METHOD = '''\
"""Label smoothing: move each hard weak label a tenth of the way to the other side."""

from goldcross.core.training_sets import WeakLabels
from goldcross.labeling.methods import LabelKind, Method


def smoothed_labels(labeler, gold):
    hard = labeler.label(None, gold)
    return WeakLabels(0.1 + 0.8 * hard.targets, hard.keep)


METHOD = Method(LabelKind("smooth", smoothed_labels))
'''


def sets_of(method, *arrays):
    return training_sets(*arrays, load_method(method).schedule)


def labels_of(method, labeler, gold):
    return labeler.label(load_method(method).labels, gold)


def test_a_new_method_needs_only_its_file(tmp_path, monkeypatch, request):
    (tmp_path / "smooth.py").write_text(NEW_METHOD)
    monkeypatch.setattr(methods, "__path__", [*methods.__path__, str(tmp_path)])
    request.addfinalizer(load_method.cache_clear)
    request.addfinalizer(lambda: sys.modules.pop(f"{methods.__name__}.smooth", None))
    assert "smooth" in method_names()
    case = make_case(TASKS["binary"], 20, skill=3)
    (stage,) = case.training_sets(Candidate("smooth", "vlm"), case.gold, case.weak)
    assert np.unique(stage.targets[~stage.gold]) == pytest.approx([0.1, 0.9])
    assert advise(case, "d", ["smooth"], None).decision[0]["best_method"] == "smooth with vlm"


def test_the_methods_order_of_preference():
    order = ["relabel", "finetune", "balanced", "soft", "merge", "forward", "clean"]
    assert sorted(sorted(order), key=lambda name: load_method(name).preference) == order


def test_loading_a_method_imports_nothing_that_a_training_job_lacks():
    code = (
        "import sys; from goldcross.labeling.methods import load_method, method_names;"
        "list(map(load_method, method_names())); print(*sys.modules)"
    )
    assert not {"scipy", "sklearn"} & set(launch(sys.executable, "-c", code).stdout.split())


def test_merge_pools_the_labels_and_gold_wins():
    (stage,) = sets_of("merge", TRUTH, GOLD, WEAK, WRONG)
    assert stage.images.tolist() == [0, 1, 2, 3, 4]
    assert stage.targets[:, 1].tolist() == [0, 1, 1, 0, 1]


def test_finetunes_first_stage_is_the_same_at_any_gold_count():
    first, second = sets_of("finetune", TRUTH, GOLD, WEAK, WRONG)
    other, _ = sets_of("finetune", TRUTH, GOLD[:1], WEAK, WRONG)
    assert first.targets.tolist() == other.targets.tolist() == (~TRUTH[WEAK]).tolist()
    assert second.targets.tolist() == TRUTH[GOLD].tolist()


def test_balanced_fills_half_of_each_batch_with_gold():
    truth, gold = np.eye(2, dtype=bool)[np.arange(200) % 2], np.arange(5)
    labels = WeakLabels(truth, np.ones_like(truth))
    (stage,) = sets_of("balanced", truth, gold, np.arange(5, 200), labels)
    cpu = torch.device("cpu")
    images = Images(np.zeros((200, 8, 8, 3), np.uint8), stage.images, cpu)
    batches = shuffled_batches(images, 64, [], 0, cpu, 0, stage.parts)
    drawn = np.array([next(batches)[0].numpy() for _ in range(7)])
    assert ((drawn < 5).sum(axis=1) == 32).all()
    assert set(drawn.flat) == set(range(200))


@pytest.mark.parametrize("task", TASKS)
def test_soft_labels_are_probabilities_that_agree_with_the_hard_ones(task):
    case = make_case(TASKS[task], 30, task=task)
    soft, hard = (labels_of(m, case.labelers["vlm"], case.gold).targets for m in ("soft", "merge"))
    assert ((soft > 0) & (soft < 1)).all()
    cut = soft == soft.max(axis=1, keepdims=True) if case.dataset.exclusive else soft > 0.5
    assert (cut == hard).all()


def test_the_probe_starts_as_the_labeler_and_gold_overrules_it():
    labels = np.arange(1000) % 2
    labeler = make_case(labels, 300, skill=-1, signal=3).labelers["vlm"]

    def auc(n_gold):
        return roc_auc_score(
            labels[300:], labels_of("relabel", labeler, np.arange(n_gold)).targets[300:, 1]
        )

    assert auc(0) == pytest.approx(roc_auc_score(labels[300:], labeler.scores[300:, 1]))
    assert auc(0) < 0.3
    assert auc(300) > 0.95


@pytest.mark.parametrize("task", TASKS)
@pytest.mark.parametrize("method", METHODS)
def test_scrambling_a_held_out_folds_labels_changes_none_of_its_predictions(task, method):
    dataset, features, scores, _ = simulate(TASKS[task], 45, task=task, groups=np.arange(300) // 3)
    held_out = np.arange(9)

    def outcome(targets):
        case = build_case(replace(dataset, targets=targets), features, scores)
        candidates = [Candidate(), Candidate(method, "vlm")]
        heads = predict_held_out(case, candidates, held_out, np.random.default_rng(0))
        part = pick_and_label(case, [method], held_out, *case.apart_from(held_out))
        arrays = [array for stage in part.training_sets for array in (stage.images, stage.targets)]
        return np.concatenate([*(head[2] for head in heads), *arrays], axis=None)

    def scrambled(images):
        targets = dataset.targets.copy()
        targets[images] = targets[images[0]]  # This moves the classes' shares too.
        return targets

    assert np.array_equal(outcome(scrambled(held_out)), outcome(dataset.targets))
    assert not np.array_equal(outcome(scrambled(held_out + 9)), outcome(dataset.targets))


def test_a_fold_learns_from_no_image_of_its_groups():
    case = make_case(TASKS["binary"], 40, groups=np.arange(300) % 20)
    assert not (np.concatenate(case.apart_from(np.array([0, 20]))) % 20 == 0).any()


def test_finetune_trains_its_first_stage_once_and_a_loaded_one_gives_the_same(tmp_path):
    dataset, pixels = learnable()
    options = {
        "weak": dataset.targets,
        "n_weak": 60,
        "method": "finetune",
        "first_stages": tmp_path,
    }
    tuned, logits = train_cell(tmp_path, dataset, pixels, **options)
    assert tuned["steps"] == 20 + 10
    train_cell(tmp_path, dataset, pixels, n_gold=10, **options)
    assert len(list(tmp_path.glob("*.safetensors"))) == 1
    assert np.array_equal(train_cell(tmp_path, dataset, pixels, **options)[1], logits)


@pytest.mark.parametrize("method", ["merge", "finetune"])
def test_a_finished_cell_leaves_no_checkpoint_of_any_stage(tmp_path, method):
    dataset, pixels = learnable()
    inputs = {"labels": "labels.npz", "pixels": "pixels.npy", "weak": "weak.npz"}
    inputs = {name: tmp_path / file for name, file in inputs.items()}
    dataset.save(inputs["labels"])
    np.save(inputs["pixels"], pixels)
    keep = np.ones_like(dataset.targets)
    write_arrays(inputs["weak"], targets=dataset.targets, keep=keep, mixing=())
    cell = Cell("d", STUDENT, "vlm", "none", "map", "none", method, "fair", "random", 8, 8, 0)
    recipe = Recipe(1e-3, [], decay=True, min_steps=4, max_epochs=1)
    spec = train.Spec(cell, recipe, 16, data="", pixels="", weak_labels="", weights=None)
    config = Config("study.yaml", resources=str(tmp_path / "resources"), checkpoint_minutes=0)
    job = Job("cell", "{}", [tmp_path / "cell/metrics.json"], {}, config)
    train.run(job, spec, **inputs)
    assert job.output.exists()
    assert not list(tmp_path.rglob("checkpoint*"))


@pytest.mark.parametrize("exclusive", [True, False])
def test_the_forward_loss_is_least_at_the_true_posterior(exclusive):
    eta = np.array([0.2, 0.5, 0.3])
    matrix = np.array([[0.6, 0.3, 0.1], [0.1, 0.8, 0.1], [0.4, 0.1, 0.5]])
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=100_000)
    given = (rng.random((len(truth), 1)) > matrix.cumsum(axis=1)[truth]).sum(axis=1)
    truth, given = np.eye(3, dtype=bool)[[truth, given]]
    question = Question(list("abc"), exclusive, np.arange(3))
    mixing = mixing_matrix(question, "map", truth, given, np.ones_like(given), exclusive=exclusive)
    false_alarms = (matrix.sum(axis=0) - matrix.diagonal()) / 2
    noisy = eta @ matrix if exclusive else eta * matrix.diagonal() + (1 - eta) * false_alarms

    def fitted(weak):
        logits = torch.zeros(1, 3, dtype=float, requires_grad=True)
        optimizer = torch.optim.Adam([logits], 0.05)
        for _ in range(400):
            optimizer.zero_grad()
            batch_loss(logits, torch.tensor(noisy[None]), 1, weak, torch.tensor(mixing)).backward()
            optimizer.step()
        return logits.sigmoid().detach().numpy()[0]

    assert fitted(weak=1) == pytest.approx(eta, abs=0.015)
    assert fitted(weak=0) == pytest.approx(noisy, abs=0.001)


def test_forward_reaches_the_student(tmp_path):
    dataset, pixels = learnable()
    inverted = {"weak": ~dataset.targets, "n_weak": 100, "n_gold": 0}
    swap = np.eye(4)[[1, 0, 3, 2]]
    assert train_cell(tmp_path, dataset, pixels, **inverted)[0]["auc"] < 0.2
    corrected, _ = train_cell(tmp_path, dataset, pixels, method="forward", mixing=swap, **inverted)
    assert corrected["auc"] > 0.8


@pytest.mark.parametrize("task", TASKS)
def test_clean_drops_wrong_weak_labels(task):
    dataset, features, scores, truth = simulate(TASKS[task], 60, task=task, signal=5, skill=1.5)
    case = build_case(dataset, features, scores)
    labels = labels_of("clean", case.labelers["vlm"], case.gold)
    wrong = labels.targets != truth
    assert wrong[labels.keep].mean() < 0.5 * wrong.mean()
    assert labels.keep.mean() > 0.6


def test_the_probe_line_scores_the_probe_and_trains_nothing(tmp_path):
    dataset, pixels = learnable()
    given = np.random.default_rng(0).random(dataset.targets.shape)
    record, _ = train_cell(tmp_path, dataset, pixels, weak=given, n_weak=60, method=PROBE)
    test = dataset.labelled_in("test")
    assert record["auc"] == pytest.approx(roc_auc_score(dataset.targets[test], given[test]))
    assert record["steps"] == 0


def test_a_method_cannot_read_a_label_that_is_not_gold():
    dataset, gold = make_dataset(np.arange(20) % 2), np.arange(4)
    labeler = Labeler(dataset, LabelRule(None, "top"), np.full((20, 2), 0.5))

    def cheat(labeler, gold):
        return WeakLabels(labeler.dataset.targets, np.ones((20, 2), bool))

    seen = labeler.label(LabelKind("cheat", cheat), gold).targets
    assert np.array_equal(seen[gold], dataset.targets[gold])
    assert not seen[4:].any()
