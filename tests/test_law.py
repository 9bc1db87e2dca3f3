"""Graded labelers, and the test of the paper's central claim on studies with a planted answer."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import make_dataset, plan_study
from hypothesis import given
from hypothesis import strategies as st

from goldcross.analysis.estimates import CellAUCs
from goldcross.analysis.frames import ARM
from goldcross.base.errors import StudyError
from goldcross.core.gains import DRAWS
from goldcross.core.grade import Grade
from goldcross.core.graded import graded_scores, shifted_subset
from goldcross.core.metrics import macro_auc
from goldcross.data.set_aside import set_aside
from goldcross.labeling.questions import question_about
from goldcross.paper import harm, law
from goldcross.report.law_tables import law_answers

COUNTS = 2 ** np.arange(1, 12)
MATCHED_AT = [12, 20, 35, 60, 100]  # The gold counts at which gold only equals each labeler.


def gold_only_auc(count):
    return 0.7 - 0.25 / np.sqrt(count)


def planted(later, noise=0.003, seed=0, methods=("merge",)):
    """Each labeler's true crossover is `later` times the one that its AUC predicts.

    Its accuracy is far too low to predict anything. The method `cure` never hurts.
    """
    rng, rows = np.random.default_rng(seed), []
    blank = dict.fromkeys(ARM, "") | {"dataset": "d", "student": "s", "recipe": "frozen"}
    usual = {"filter": "none", "projection": "map", "control": "none", "n_weak": 900}
    for number in range(10):
        for count in COUNTS:
            cell = blank | {"n_gold": count, "n_gold_used": count, "seed": number}
            rows.append(cell | {"n_weak": 0, "auc": gold_only_auc(count)})
            for matched in MATCHED_AT:
                for method in methods:
                    auc = gold_only_auc(max(matched * later, count * (method == "cure")))
                    arm = usual | {"labeler": f"at-{matched}", "method": method}
                    rows.append(cell | arm | {"auc": auc + rng.uniform(-noise, noise)})
    cells = pd.DataFrame(rows).assign(n_weak_used=lambda table: table.n_weak)
    names = [f"at-{matched}" for matched in MATCHED_AT]
    aucs = gold_only_auc(np.array(MATCHED_AT))
    table = pd.DataFrame({"labeler": names, "task_auc": aucs, "accuracy": aucs - 0.3})
    draws = {name: np.tile(table[[name]], DRAWS) for name in ("task_auc", "accuracy")}
    labelers = law.Labelers(table, draws, dict.fromkeys(names[1:], "few labels"))
    return CellAUCs.without_test_noise(cells), labelers


def overall(study, labelers):
    table = law.summary(law.predictions(study, labelers))
    return table[table.family == law.ALL].set_index("quality"), table


@pytest.mark.parametrize(("later", "verdict"), [(1, "holds"), (5, "fails"), (0.25, "fails")])
def test_the_claim_is_rejected_where_it_is_false_by_construction(later, verdict):
    found, table = overall(*planted(later))
    assert found.verdict.to_dict() == {"accuracy": "fails", "auc": verdict}
    assert found.ratio["auc"] == pytest.approx(later, rel=0.1)
    assert found.factor["auc"] == pytest.approx(max(later, 1 / later), rel=0.1)
    assert (found.regret["auc"] > 5e-4) == (verdict == "fails")
    assert set(table.family) == {law.ALL, law.REAL, "few labels"}
    assert f"By the labeler's AUC: {'yes' if later == 1 else 'no'}." in law_answers(table)[0][2]


@pytest.mark.parametrize("seed", range(3))
def test_noise_alone_does_not_reject_a_true_claim(seed):
    assert overall(*planted(1, noise=0.25, seed=seed))[0].verdict["auc"] == "inconclusive"


def test_two_crossovers_beyond_the_same_end_of_the_grid_are_no_evidence():
    study, labelers = planted(1)
    found, _ = overall(study.where(n_gold=[2, 4, 8]), labelers)
    assert (found.verdict["auc"], found.informative["auc"]) == ("outside the grid", 0)


def test_one_miss_does_not_outvote_the_labelers_that_are_right_outside_the_grid():
    study, labelers = planted(1)
    labelers.table.loc[0, "task_auc"] = labelers.draws["task_auc"][0] = gold_only_auc(2.2)
    found, _ = overall(study.where(n_gold=[2, 4, 8]), labelers)
    assert (found.verdict["auc"], found.informative["auc"]) == ("inconclusive", 1)


def test_the_harm_and_the_method_that_removes_it():
    study, labelers = planted(1, noise=0.001, methods=("merge", "cure"))
    lost = gold_only_auc(np.array(MATCHED_AT)) - gold_only_auc(COUNTS[-1])
    table = harm.harm(study, labelers)
    assert table.gain.tolist() == pytest.approx(lost, abs=0.002)
    assert table.weak_share.tolist() == pytest.approx([900 / (900 + COUNTS[-1])] * 5)
    past = harm.methods(study).query("regime == 'hurts'").set_index("method")
    assert past.high["merge"] < -0.015
    assert past.gain["cure"] == pytest.approx(0, abs=0.001)


def scores_of(grade):
    rng = np.random.default_rng(0)
    dataset = make_dataset(rng.integers(2, size=1500))
    features = rng.normal(size=(1500, 30)) / 5 + 0.4 * dataset.targets[:, 1:] * np.eye(30)[0]
    order, pool = np.arange(500), np.arange(500, 1500)
    question = question_about(dataset, None)
    scores = graded_scores(features, order, dataset.targets[order], pool, question, grade)[pool]
    return macro_auc(dataset.targets[pool], scores), (scores[:, 1] > 0.5).mean()


def test_labels_set_a_labelers_auc_and_odds_move_only_its_threshold():
    (few, _), (many, usual_share), (moved, share) = map(
        scores_of, [Grade(labels=8), Grade(), Grade(odds=4)]
    )
    assert few + 0.05 < many == pytest.approx(moved)
    assert (usual_share, share) == pytest.approx((0.5, 0.8), abs=0.06)


def test_a_shifted_subset_keeps_each_class_and_lies_at_one_end():
    rng = np.random.default_rng(0)
    targets, stain = np.eye(2, dtype=bool)[np.arange(400) % 2], rng.exponential(size=400)
    chosen = shifted_subset(np.column_stack([9 * targets[:, 1], stain]), targets, 0.25)
    assert targets[chosen].sum(axis=0).tolist() == [50, 50]
    assert stain[chosen].max() < np.median(stain)


@given(st.integers(0, 99), st.floats(0.1, 0.9))
def test_whole_groups_of_the_pool_are_set_aside_whatever_their_labels(seed, share):
    group = np.random.default_rng(seed).integers(200, size=600)
    dataset = make_dataset(group % 2, np.where(group < 40, "test", "train"))
    dataset = replace(dataset, group=group.astype(str))
    split = set_aside(dataset, share).split
    assert pd.Series(split).groupby(group).nunique().max() == 1
    assert set(split[group < 40]) == {"test"}
    assert (split[group >= 40] == "aside").mean() == pytest.approx(share, abs=0.17)
    assert (set_aside(replace(dataset, targets=~dataset.targets), share).split == split).all()


OWN_DATA = """\
extends: law
shrink: 100
datasets:
  pneumonia: ~
  spots: {images: photos, labels: gold.csv, size: 16, split: {test: 0.3}}
"""


@pytest.mark.usefixtures("project")
@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", r"'few-\d+' needs \d+ labelled images, but only \d+ are set aside"),
        ("experiments: {share: {seeds: 3}}", "give all experiments the same seeds"),
        ("graded: {encoder: densenet121.tv_in1k}", "Choose another student"),
        ("graded: {labelers: {odd: {labels: 1}}}", r"line 6 \(graded.labelers.odd.labels\)"),
    ],
)
def test_a_graded_labeler_that_cannot_be_made_is_refused(text, message):
    Path("mine.yaml").write_text(OWN_DATA + text)
    with pytest.raises(StudyError, match=message):
        plan_study("mine.yaml")
