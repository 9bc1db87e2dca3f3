import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from goldcross.core.metrics import accuracy, calibration_error, class_aucs, macro_auc


@given(st.integers(0, 10**6), st.integers(2, 50))
def test_auc_is_scikit_learns_with_ties_too(seed, levels):
    rng = np.random.default_rng(seed)
    targets, scores = rng.random((80, 3)) < 0.4, rng.integers(levels, size=(80, 3)) / 7
    assert macro_auc(targets, scores) == pytest.approx(roc_auc_score(targets, scores))


def test_a_class_with_too_few_images_is_left_out():
    targets = np.eye(3, dtype=bool)[[0, 0, 0, 1, 1, 1, 2, 2]]
    assert class_aucs(targets, targets * 1.0) == {0: 1, 1: 1}


def test_accuracy_counts_images_or_entries():
    targets, predicted = np.eye(4, dtype=bool)[[0, 1]], np.eye(4, dtype=bool)[[0, 2]]
    assert accuracy(targets, predicted, exclusive=True) == 0.5
    assert accuracy(targets, predicted, exclusive=False) == 0.75


@pytest.mark.parametrize("exclusive", [True, False])
def test_calibration_error_is_the_gap_between_confidence_and_frequency(exclusive):
    targets, logits = np.eye(2, dtype=bool)[[0, 0, 0, 1]], logit(np.tile([0.95, 0.05], (4, 1)))
    assert calibration_error(targets, logits, exclusive=exclusive) == pytest.approx(0.2)
