"""The linear head of the recipe `frozen`, against scikit-learn and against the students' loss."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

from goldcross.core.logistic import fit_logistic, logistic_loss
from goldcross.core.training_sets import TrainingSet
from goldcross.training.losses import batch_loss


def examples(count, seed=0, classes=2):
    rng = np.random.default_rng(seed)
    features = rng.normal(size=(count, 12)) * np.geomspace(1, 0.02, 12)
    labels = (features[:, :classes] + rng.normal(size=(count, classes))).argmax(axis=1)
    labels[:classes] = range(classes)
    targets = np.eye(classes)[labels]
    gold = np.arange(count) < count // 4
    return features, TrainingSet(np.arange(count), targets, np.ones_like(targets), gold)


@given(st.integers(4, 300), st.integers(0, 99), st.sampled_from([0.01, 0.1, 1]), st.booleans())
def test_it_equals_scikit_learns_logistic_regression(count, seed, penalty, balanced):
    features, stage = examples(count, seed, classes=3)
    (head,) = fit_logistic(features, [replace(stage, balanced=balanced)], [penalty])
    halves = np.where(stage.gold, 0.5 / stage.gold.mean(), 0.5 / (~stage.gold).mean())
    weights = halves if balanced else np.ones(count)
    for column, coefficients in zip(stage.targets.T, head.T, strict=True):
        oracle = LogisticRegression(alpha=penalty, fit_intercept=False, tol=1e-10)
        oracle.set_params(solver="newton-cholesky").fit(features, column, weights)
        assert features @ coefficients == pytest.approx(
            oracle.decision_function(features), abs=0.1, rel=0.05
        )


@pytest.mark.parametrize("corrected", [False, True])
def test_its_loss_and_gradient_are_those_of_a_student(corrected):
    rng, (_, stage) = np.random.default_rng(1), examples(20, classes=3)
    stage = replace(stage, mixing=rng.random((6, 6)) / 3 if corrected else np.empty(0))
    logits, weights = rng.normal(size=(20, 3)) * 3, rng.random((20, 3))
    tensor = torch.tensor(logits, requires_grad=True)
    others = stage.targets, weights, 1.0 * ~stage.gold[:, None], stage.mixing
    expected = batch_loss(tensor, *map(torch.tensor, others)) * logits.size
    expected.backward()
    loss, gradient = logistic_loss(logits, stage, weights)
    assert loss == pytest.approx(expected.item())
    assert gradient == pytest.approx(tensor.grad.numpy())


def test_a_second_stage_is_shrunk_toward_the_first_and_not_toward_zero():
    features, stage = examples(400)
    weak, gold = stage.only(~stage.gold), stage.only(np.arange(400) < 4)
    first, both, alone = (
        fit_logistic(features, sets, [10])[0] for sets in ([weak], [weak, gold], [gold])
    )
    assert 0 < np.linalg.norm(both - first) < 0.3 * np.linalg.norm(alone - first)
