"""The verdict on simulated cases, the edge cases, and the back-test's arithmetic."""

import json
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest
from cases import build_case, simulate
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from goldcross.analysis.backtest import scored_draws, summary
from goldcross.base.errors import StudyError
from goldcross.core.fold_auc import FoldAUC
from goldcross.core.folds import deal_folds
from goldcross.core.verdicts import verdict
from goldcross.decision.advice import advise
from goldcross.labeling.methods import USUAL_CANDIDATES

EVEN = np.arange(600) % 2


def advice_for(dataset, features, scores, _=None, budget=None):
    case = build_case(dataset, features, scores)
    text = json.dumps(asdict(advise(case, "d", USUAL_CANDIDATES, budget)))
    assert "NaN" not in text
    advice = json.loads(text)
    return advice | {"decision": advice["decision"][0], "notes": " ".join(advice["notes"])}


def test_a_good_labeler_and_few_labels_mean_weak_labels():
    decision = advice_for(*simulate(EVEN, 30, skill=3, signal=1.5))["decision"]
    assert decision["verdict"] == decision["paper_rule"] == "use weak labels"
    assert decision["gain_low"] < decision["gain"] < decision["gain_high"]


def test_a_useless_labeler_and_many_labels_mean_gold_only():
    dataset, features, scores, truth = simulate(EVEN, 100, skill=0, signal=3)
    scores = features[:, [-1]] * [-1, 1]  # Its errors are learnable, so they are learnt.
    decision = advice_for(dataset, features, scores)["decision"]
    assert decision["verdict"] == "gold only"
    assert decision["labels_to_settle"] == 0
    assert decision["labeler_auc"] == pytest.approx(roc_auc_score(truth[:100, 1], scores[:100, 1]))


@pytest.mark.parametrize(("positives", "expected"), [(4, "undecided"), (5, "use weak labels")])
def test_a_verdict_takes_five_gold_images_of_the_rarer_class(positives, expected):
    labels = np.r_[np.arange(30) < positives, np.arange(570) % 6 == 0].astype(int)
    decision = advice_for(*simulate(labels, 30, skill=4, signal=2))["decision"]
    assert decision["p_helps"] > 0.8
    assert decision["verdict"] == expected
    assert ("A verdict takes 5 gold images" in decision["remark"]) == (positives == 4)
    assert bool(decision["labels_to_settle"]) == (positives == 4)


def test_the_forecast_rises_and_its_batch_is_unlabelled():
    advice = advice_for(*simulate(EVEN, 20), budget=100)
    forecast = pd.DataFrame(advice["forecast"])
    assert forecast.n_gold.tolist() == [20, 45, 70, 95, 120]
    assert forecast.student_auc.is_monotonic_increasing
    assert len(set(advice["batch"]) - {f"{n}.png" for n in range(20)}) == 100


def test_gold_images_unlike_the_pool_are_named():
    dataset, features, scores, _ = simulate(EVEN, 50)
    assert "unlike the pool" not in advice_for(dataset, features, scores)["notes"]
    features[:50, -5:] += 1.5
    assert "unlike the pool" in advice_for(dataset, features, scores)["notes"]


def test_one_class_only_is_an_error_that_says_so():
    with pytest.raises(StudyError, match=r"the 20 gold labels .* all say c0, so nothing"):
        advice_for(*simulate(np.sort(EVEN), 20))


@pytest.mark.parametrize(
    ("gold", "note"),
    [
        ([0] * 19 + [1], "No student can be cross-validated yet"),
        ([0, 1], "No student can be cross-validated yet"),
        ([0, 1, 0, 1], "2 folds, not 5"),
        ([0, 1] * 10 + [2], "too few gold labels to score: c2"),
    ],
)
def test_too_few_labels_get_an_answer_and_a_note(gold, note):
    advice = advice_for(*simulate(np.r_[gold, np.arange(200) % (max(gold) + 1)], len(gold)))
    assert 0 < advice["decision"]["p_helps"] < 1
    assert note in advice["notes"]


def test_with_every_image_labelled_there_is_nothing_to_add():
    decision = advice_for(*simulate(EVEN[:60], 60))["decision"]
    assert (decision["verdict"], decision["best_method"]) == ("gold only", "gold only")


def test_classes_with_enough_labels_get_a_verdict_of_their_own():
    labels = np.random.default_rng(0).random((400, 3)) < [0.4, 0.4, 0.03]
    advice = advice_for(*simulate(labels, 60, task="multi-label"))
    assert [row["class"] for row in advice["classes"]] == ["c0", "c1"]


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 12)), min_size=1), st.integers(2, 5))
def test_folds_hold_each_image_once_and_split_no_group(rows, count):
    labels, groups = np.array(rows).T
    folds = deal_folds(np.eye(3, dtype=bool)[labels], groups, count, np.random.default_rng(0))
    assert sorted(np.concatenate(folds)) == list(range(len(rows)))
    assert sum(len(set(groups[fold])) for fold in folds) == len(set(groups))
    assert all(map(len, folds))


@pytest.mark.parametrize(("copies", "auc"), [(1, 0.76), (4, 0.76), (1, 0.92)])
def test_an_aucs_interval_covers_at_about_its_rate_also_in_groups(copies, auc):
    rng, truth = np.random.default_rng(0), np.repeat(np.arange(40) % 2 == 1, copies)
    gap, covered = {0.76: 1, 0.92: 2}[auc], []
    for _ in range(300):
        aucs = FoldAUC(truth[:, None], np.repeat(np.arange(40), copies))
        scores = gap * truth + np.repeat(rng.normal(size=40), copies)
        aucs.add("a", np.arange(len(truth)), scores[:, None], [0])
        low, high = aucs.measure([0]).interval("a")
        covered.append(low < auc < high)
    assert 0.86 < np.mean(covered) < 0.98


@pytest.mark.parametrize("exclusive", [True, False])
def test_a_macro_aucs_interval_covers_where_classes_err_together(exclusive):
    rng, covered = np.random.default_rng(0), []
    for _ in range(200):
        if exclusive:
            truth, errors = np.eye(3, dtype=bool)[np.arange(96) % 3], rng.normal(size=(96, 3))
            scores = truth + errors - (truth + errors).mean(axis=1, keepdims=True)
        else:
            truth = rng.normal(size=(96, 1)) + 0.5 * rng.normal(size=(96, 10)) > 0.5
            scores = truth + 0.9 * rng.normal(size=(96, 1)) + 0.436 * rng.normal(size=(96, 10))
        aucs, classes = FoldAUC(truth, np.arange(96)), list(range(truth.shape[1]))
        aucs.add("a", np.arange(96), scores, classes)
        low, high = aucs.measure(classes).interval("a")
        covered.append(low < (0.8068 if exclusive else 0.7602) < high)
    assert 0.85 < np.mean(covered) < 0.98


def test_a_few_patients_of_one_label_each_are_cross_validated():
    patients = np.r_[np.arange(20) % 4, np.arange(4, 584)]
    advice = advice_for(*simulate(EVEN, 20, groups=patients))
    assert advice["decision"]["cv_student_auc"] is not None


def test_the_back_tests_figures_on_a_case_to_check_on_paper():
    arm = {"dataset": "d", "student": "s", "labeler": "l", "filter": "none", "projection": "map"}
    arm |= {"draw": "random", "n_weak": 50, "seed": 0}
    # Gold count, stated probability, gold-only AUC and merged AUC.
    points = [(10, 0.9, 0.6, 0.7), (20, 0.85, 0.8, 0.76), (40, 0.4, 0.8, 0.82), (80, 0.1, 0.9, 0.9)]
    usual = arm | {"students": "trained", "cv_gold_only_auc": 0.6, "cv_accuracy": 0.7}
    usual |= dict.fromkeys(["gold_only_auc", "merged_auc", "picked_auc"], np.nan)
    usual |= {"picked": "gold only", "gold_only_low": 0.7, "gold_only_high": 0.85}
    usual |= {"merged_low": 0.7, "merged_high": 1}
    replay = [usual | {"n_gold": n, "at": n, "p_helps": p} for n, p, _, _ in points]
    replay += [usual | {"n_gold": 10, "at": n, "p_helps": 0.5} for n in (20, 80)]
    replay = [row | {"verdict": verdict(row["p_helps"])} for row in replay]
    cells = [
        arm | {"recipe": "fair", "n_gold": n, "auc": auc} | own
        for n, _, *aucs in points
        for auc, own in zip(
            aucs, [{"n_weak": 0}, {"control": "none", "method": "merge"}], strict=True
        )
    ]
    whole = summary(scored_draws([pd.DataFrame(replay)], pd.DataFrame(cells))).iloc[0]
    expected = {"draws": 4, "decisive": 3 / 4, "wrong": 1 / 3, "decisive_if_clear": 2 / 3}
    expected |= {"regret_goldcross": 0.06 / 4, "regret_paper": 0.04 / 4, "covered": 3 / 4}
    expected |= {"regret_never_merge": 0.12 / 4, "pick_gain": -0.12 / 4}
    assert whole[list(expected)].to_dict() == pytest.approx(expected)
