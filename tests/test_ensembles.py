"""Labelers that combine others, and the filter of their agreement."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from cases import RULE, simulate
from helpers import edit, plan_study
from sklearn.metrics import roc_auc_score

from goldcross.base.errors import StudyError
from goldcross.labeling.labeler import Labeler
from goldcross.labeling.rule import Ensemble

LABELS = np.arange(1200) % 2


def ensemble(by, skills, labels=LABELS, task=None, **rule):
    """Its members' scores are in very different units."""
    members = [simulate(labels, 200, skill=s, seed=n, task=task) for n, s in enumerate(skills)]
    scores = np.dstack([member[2] * 100**n for n, member in enumerate(members)])
    combined = Ensemble(by, ["prevalence"] * len(skills))
    return Labeler(members[0][0], replace(RULE, threshold="top", ensemble=combined, **rule), scores)


def auc(labeler, n_gold):
    return roc_auc_score(LABELS[200:], labeler.task_scores(np.arange(n_gold))[200:, 1])


@pytest.mark.parametrize("by", ["mean", "vote", "weights"])
def test_equals_do_better_together(by):
    assert auc(ensemble(by, [1.5] * 3), 20) > auc(ensemble(by, [1.5]), 20) + 0.05


def test_gold_labels_take_the_weight_from_a_useless_member():
    assert auc(ensemble("weights", [2, 0, 0]), 200) > auc(ensemble("mean", [2, 0, 0]), 200) + 0.08


@pytest.mark.parametrize("task", ["binary", "multi-class", "multi-label"])
def test_the_vote_is_the_majoritys_and_agreement_keeps_the_unanimous(task):
    labels = {"binary": LABELS, "multi-class": np.arange(1200) % 3}.get(task)
    labels = np.random.default_rng(0).random((1200, 3)) < 0.3 if labels is None else labels
    whole, gold = ensemble("vote", [1, 1, 1], labels, task, filter="agree"), np.arange(40)
    each = [Labeler(whole.dataset, RULE, scores) for scores in np.moveaxis(whole.scores, 2, 0)]
    votes = sum(member.answers(gold)[0].astype(int) for member in each)
    hard, keep = whole.answers(gold)
    assert hard[votes >= 2].all()
    unanimous = votes % 3 == 0
    if whole.dataset.exclusive:
        unanimous &= unanimous.all(axis=1, keepdims=True)
    assert np.array_equal(keep, unanimous)


def test_weights_read_no_label_beyond_the_cells_gold():
    labeler, gold = ensemble("weights", [2, 1]), np.arange(20)
    targets = labeler.dataset.targets.copy()
    targets[20:200] ^= True
    other = replace(labeler, dataset=replace(labeler.dataset, targets=targets))
    assert np.array_equal(other.own_scores(gold), labeler.own_scores(gold))
    assert not np.array_equal(other.own_scores(gold + 20), labeler.own_scores(gold + 20))


def test_a_single_labeler_refuses_the_filter_agree():
    dataset, _, scores, _ = simulate(LABELS, 20)
    with pytest.raises(StudyError, match="`agree` needs a labeler"):
        Labeler(dataset, replace(RULE, filter="agree"), scores).answers(np.arange(20))


def planned(both, grid):
    edit(Path("tiny.yaml"), "      vendor:\n", f"      both: {both}\n      vendor:\n")
    edit(Path("tiny.yaml"), "labeler: vendor", grid)
    return plan_study("tiny.yaml")


def test_agreement_is_planned_for_ensembles_alone(project):
    cells = planned("{combine: [vlm, vendor]}", "filter: [none, agree]").jobs["train"]
    assert {key.split("/")[3] for key in cells if "agree" in key} == {"both+merge+agree"}


@pytest.mark.parametrize(
    ("both", "grid", "message"),
    [
        ("{combine: [vlm, vendr]}", "", "Did you mean 'vendor'"),
        ("{combine: [vlm, both]}", "", "no model or score file"),
        ("{combine: [vlm, vendor], scores: scores.csv}", "", "give either"),
        ("{scores: scores.csv, by: vote}", "", "`by` has no use with `scores`"),
        ("{scores: scores.csv}", "filter: agree", "`agree` needs a labeler"),
    ],
)
def test_a_bad_ensemble_is_explained(project, both, grid, message):
    with pytest.raises(StudyError, match=message):
        planned(both, grid)
