"""The noise controls' labels."""

from dataclasses import replace

import numpy as np
import pytest
from helpers import make_dataset

from goldcross.labeling.controls import control_labels
from goldcross.labeling.questions import question_about

COUNT = 40_000
RNG = np.random.default_rng(0)


def control(name, dataset, answers, covers=None, seed=0, kept=None):
    projection = "tile" if covers else "map"
    kept = np.ones_like(answers) if kept is None else kept
    return control_labels(
        name, dataset, answers, kept, covers=covers, projection=projection, seed=seed
    )


def confusion(truth, labels):
    return truth.T.astype(int) @ labels / truth.sum(axis=0)[:, None]


def labeler(classes):
    """It calls 40% of class 0 class 1, always among the first images, and makes no other error."""
    dataset = make_dataset(RNG.integers(classes, size=COUNT))
    answers = dataset.targets.copy()
    answers[dataset.targets[:, 0] & (np.arange(COUNT) < 0.4 * COUNT)] = np.arange(classes) == 1
    return dataset, answers


@pytest.mark.parametrize("classes", [2, 4])
def test_random_keeps_the_rate_and_classwise_the_confusion_and_both_forget_the_image(classes):
    dataset, answers = labeler(classes)
    truth, rate = dataset.targets, 0.4 / classes
    random, classwise = (control(name, dataset, answers) for name in ("random", "classwise"))
    uniform = np.where(np.eye(classes), 1 - rate, rate / (classes - 1))
    assert confusion(truth, random) == pytest.approx(uniform, abs=0.012)
    assert confusion(truth, classwise) == pytest.approx(confusion(truth, answers), abs=0.012)
    for labels in (random, classwise):
        assert (labels.sum(axis=1) == 1).all()
        assert (labels != truth).any(axis=1)[COUNT // 2 :].mean() == pytest.approx(rate, abs=0.012)


def test_flips_follow_the_seed_and_never_the_test_labels():
    dataset, answers = labeler(2)
    dataset = replace(dataset, split=np.resize(["train", "test"], COUNT))
    scrambled = replace(dataset, targets=dataset.targets ^ (dataset.split == "test")[:, None])
    first = control("classwise", dataset, answers)[dataset.pool]
    assert np.array_equal(first, control("classwise", scrambled, answers)[dataset.pool])
    assert not np.array_equal(first, control("classwise", dataset, answers, seed=1)[dataset.pool])


def test_under_a_filter_the_rate_is_that_of_the_kept_labels():
    dataset, answers = labeler(2)
    kept = np.broadcast_to((np.arange(COUNT) > COUNT // 2)[:, None], answers.shape)
    assert np.array_equal(control("random", dataset, answers, kept=kept), dataset.targets)


def test_controls_act_on_the_coarse_question_and_entrywise_ones_on_the_task():
    findings = RNG.random((COUNT, 3)) < 0.2
    truth = np.column_stack([findings, ~findings.any(axis=1)])
    dataset = make_dataset(truth, classes=["a", "b", "c", "clear"], task="multi-label")
    covers = [("normal", ["clear"]), ("abnormal", ["a", "b", "c"])]
    abnormal = findings.any(axis=1, keepdims=True)
    answers = question_about(dataset, covers).truth(truth) ^ (RNG.random((COUNT, 1)) < 0.28)

    def labels(name):
        return control(name, dataset, answers, covers)

    assert np.array_equal(labels("oracle"), truth)
    assert (labels("projected") == abnormal).all()
    assert (labels("random") == labels("random")[:, :1]).all()
    assert (labels("random") != abnormal).mean() == pytest.approx(0.28, abs=0.012)
    flips = labels("entrywise") != truth
    assert flips.mean(axis=0) == pytest.approx(0.28, abs=0.012)
    assert abs(np.corrcoef(flips.T)[0, 1]) < 0.02
    tiled_rate = (answers[:, [1]] != truth).mean()
    assert tiled_rate > 0.4
    assert (labels("entrywise-projected") != truth).mean() == pytest.approx(tiled_rate, abs=0.01)


def test_findings_that_occur_together_flip_one_by_one():
    truth = RNG.random((COUNT, 2)) < 0.5
    dataset, answers = make_dataset(truth, task="multi-label"), truth & [True, False]
    assert np.array_equal(control("classwise", dataset, answers), answers)
    flipped = control("random", dataset, answers) != truth
    assert flipped.mean(axis=0) == pytest.approx(0.25, abs=0.012)
