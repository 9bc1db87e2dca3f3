"""Labels whose images a model picked are learned from, and never scored."""

from dataclasses import replace

import numpy as np
import pytest
from cases import build_case, head_of, simulate

from goldcross.audit.findings import audit_labels
from goldcross.base.errors import StudyError
from goldcross.core.training_sets import images_of
from goldcross.decision.advice import advise
from goldcross.decision.fit_parts import plan_part
from goldcross.report.card import describe_model
from goldcross.report.specs import ModelFacts

FACTS = ModelFacts("d", encoders=[], labelers=[], sensitivity=0.9, student=None)


def case_with_picks(n_random, n_gold=100):
    """The picks are all labelled against the labeler, so that scoring them would show."""
    dataset, features, scores, _ = simulate(np.arange(300) % 2, n_gold)
    picks = np.flatnonzero(dataset.labelled)[n_random:]
    scores[picks] = np.where(dataset.targets[picks], -9, 9)
    picked = np.isin(np.arange(300), picks)
    return build_case(replace(dataset, picked=picked), features, scores)


def test_decide_audit_and_the_card_measure_on_the_random_labels():
    case = case_with_picks(40)
    advice, head = advise(case, "d", ["merge"], None), head_of(case)
    (row,) = advice.decision
    assert row["n_gold"] == 100
    assert row["labeler_auc"] > 0.6
    assert "unlike the pool" not in " ".join(advice.notes)
    assert not advice.batch
    (flips,) = audit_labels(case, "d", head.probabilities).flips
    assert flips["rho0_n"] + flips["rho1_n"] == 40
    described = describe_model(FACTS, case.dataset, head)
    scored = described.scores.held_out.predictions.images
    assert scored.tolist() == case.dataset.image[case.scored].tolist()
    assert "picked another 60 gold images" in described.card.readme


def test_a_students_folds_hold_out_random_labels_and_train_on_all_the_picks():
    case = case_with_picks(40)
    part = plan_part(case, "d", ["merge"], 0)
    assert len(part.held_out) > 0 and set(part.held_out) < set(case.scored)
    assert set(case.gold) - set(part.held_out) <= set(images_of(part.training_sets))


@pytest.mark.parametrize("n_random", [0, 1])
def test_too_few_random_labels_give_a_model_with_no_score(n_random):
    case = case_with_picks(n_random, n_gold=12)
    assert "has no score" in describe_model(FACTS, case.dataset, head_of(case)).card.summary
    with pytest.raises(StudyError, match="picked at random"):
        advise(case, "d", ["merge"], None)
