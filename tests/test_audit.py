"""The audit's lists, its estimates of their precision, and the labelers' flip rates."""

import json
from dataclasses import asdict, replace

import numpy as np
import pandas as pd
import pytest
from cases import build_case, head_of, simulate

from goldcross.audit.findings import audit_labels
from goldcross.audit.lists import GOLD, Suspects
from goldcross.core.question import Question

EVEN = np.arange(800) % 2


def audit(dataset, features, scores):
    case = build_case(dataset, features, scores)
    text = json.dumps(asdict(audit_labels(case, "d", head_of(case).probabilities)))
    assert "NaN" not in text
    found = json.loads(text)
    lists = {row["source"]: row for row in found["precision"]}
    return lists, pd.DataFrame(found["suspects"]), found["flips"]


@pytest.mark.parametrize("task", ["binary", "multi-class", "multi-label"])
def test_random_errors_among_gold_labels_are_found_and_counted(task):
    labels = {"binary": EVEN, "multi-class": np.arange(800) % 4}.get(task)
    labels = np.random.default_rng(1).random((800, 3)) < 0.4 if labels is None else labels
    dataset, features, scores, _ = simulate(labels, 800, signal=7, task=task)
    targets, flipped = dataset.targets.copy(), np.arange(0, 800, 11)
    if dataset.exclusive:
        for image in flipped:
            targets[image] = np.roll(targets[image], 1 + image % (targets.shape[1] - 1))
    else:
        targets[flipped, 0] ^= True
    lists, suspects, _ = audit(replace(dataset, targets=targets), features, scores)
    flagged = suspects.query("source == @GOLD and flagged").position
    assert flagged.isin(flipped).sum() > 0.6 * len(flipped)
    assert lists[GOLD]["precision"] == pytest.approx(flagged.isin(flipped).mean(), abs=0.2)
    assert lists[GOLD]["verdict"] == "useful"


def test_the_least_likely_label_is_the_most_suspect():
    probabilities, names = np.array([[0.05, 0.45, 0.5], [0.2, 0.0, 0.8]]), ["a", "b", "c"]
    given = np.array([[True, False, False]] * 2)
    for exclusive, expected in (
        (True, [[0.95], [0.8]]),
        (False, [[0.95, 0.45, 0.5], [0.8, 0, 0.8]]),
    ):
        question = Question(names, exclusive, np.arange(3))
        suspects = Suspects(GOLD, question, np.arange(2), given, probabilities)
        assert suspects.suspicion == pytest.approx(np.array(expected))


@pytest.mark.parametrize("task", ["binary", "multi-label"])
def test_where_classes_overlap_right_labels_get_no_estimate(task):
    labels = EVEN if task == "binary" else np.random.default_rng(0).random((800, 8)) < 0.1
    lists, _, _ = audit(*simulate(labels, 400, signal=1, task=task)[:3])
    assert lists[GOLD]["n_flagged"] > 20
    assert (lists[GOLD]["verdict"], lists[GOLD]["precision"]) == ("unknown", None)


def test_a_weak_lists_precision_is_counted_on_gold_or_is_unknown():
    *case, truth = simulate(EVEN, 300, signal=4, skill=1.5)
    lists, suspects, (flips,) = audit(*case)
    flagged = suspects.query("source == 'vlm' and flagged")
    precision = (flagged.given != np.where(truth[flagged.position, 1], "c1", "c0")).mean()
    assert lists["vlm"]["low"] <= precision <= lists["vlm"]["high"]
    assert lists["vlm"]["verdict"] == "useful"
    assert flips["rho0_low"] < 0.227 < flips["rho0_high"]  # The normal tail beyond 0.75.
    assert flips["threshold_low"] < 0.5 < flips["threshold_high"]
    assert flips["p_dependence"] > 0.05
    assert audit(*simulate(EVEN, 6, signal=4)[:3])[0]["vlm"]["verdict"] == "unknown"


def test_errors_that_follow_the_image_are_named_and_gold_exposes_them():
    dataset, features, _, _ = simulate(EVEN, 200, signal=4)
    scores = (features[:, [1]] + 3 * features[:, [-1]]) * [-1, 1]
    lists, _, (flips,) = audit(dataset, features, scores)
    assert flips["p_dependence"] < 0.01
    assert lists["vlm"]["precision"] > 0.9


def test_test_labels_are_checked_but_never_trained_on():
    dataset, features, scores, _ = simulate(EVEN[:400], 400, signal=6)
    held = np.arange(400) >= 100
    dataset = replace(dataset, split=np.where(held, "test", "train"), split_given=True)
    swapped = replace(dataset, targets=dataset.targets ^ held[:, None])
    suspects = audit(swapped, features, scores)[1].query("source == @GOLD")
    assert suspects.in_test_split.sum() > 290
    assert (~suspects.in_test_split).sum() <= 5
