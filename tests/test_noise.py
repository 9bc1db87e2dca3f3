"""`goldcross.noise`: the formulas, confident learning against cleanlab, and the testbed."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import SHARED, launch, needs_samples
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import goldcross
from goldcross import noise
from goldcross.noise.dependence import image_dependence
from goldcross.noise.random_flips import draw_wrong_labels

RATES = st.floats(0, 0.45)


def cleanlab_flags(labels, probabilities):
    from cleanlab.filter import find_label_issues

    return find_label_issues(labels, probabilities, filter_by="confident_learning", n_jobs=1)


def test_the_noisy_posterior_and_the_threshold():
    flips = noise.flip_matrix(0.1, 0.3)
    assert noise.noisy_posterior([0, 0.5, 1], flips) == pytest.approx([0.1, 0.4, 0.7])
    assert noise.noisy_posterior([[0.5, 0.5]], flips)[0] == pytest.approx([0.6, 0.4])
    each = noise.flip_matrix([0.1, 0.2, 0.6], [0.3, 0.2, 0.6])
    assert noise.noisy_posterior([[1, 1, 1]], each)[0] == pytest.approx([0.7, 0.8, 0.4])
    assert noise.shifted_threshold(each) == pytest.approx([2 / 3, 0.5, np.nan], nan_ok=True)


@given(RATES, RATES, st.integers(0, 99))
def test_the_clean_posterior_undoes_the_noisy_one(rho0, rho1, seed):
    rng = np.random.default_rng(seed)
    cases = [
        (rng.random(5), noise.flip_matrix(rho0, rho1)),
        (rng.random((5, 2)), noise.flip_matrix([rho0, rho1], rho1)),
        (rng.dirichlet([1] * 3, 5), (1 - rho0) * np.eye(3) + rho0 * rng.dirichlet([1] * 3, 3)),
    ]
    for eta, matrix in cases:
        assert noise.clean_posterior(noise.noisy_posterior(eta, matrix), matrix) == pytest.approx(
            eta
        )


def test_the_confident_joint_on_a_case_to_check_on_paper():
    # The thresholds are 0.45, 0.5 and 0.4.
    rows = [
        (0, [0.80, 0.10, 0.10]),  # Counted as 0.
        (0, [0.45, 0.10, 0.45]),  # Reaches 0 and 2, and ties: 0.
        (0, [0.10, 0.80, 0.10]),  # Counted as 1.
        (1, [0.05, 0.90, 0.05]),  # Counted as 1.
        (1, [0.40, 0.30, 0.30]),  # Reaches none.
        (1, [0.15, 0.30, 0.55]),  # Counted as 2.
        (2, [0.10, 0.10, 0.80]),  # Counted as 2.
        (2, [0.55, 0.05, 0.40]),  # Reaches 0 and 2: the likelier, 0.
        (2, [0.00, 1.00, 0.00]),  # Counted as 1.
    ]
    labels, probabilities = zip(*rows, strict=True)
    joint = noise.confident_joint(labels, probabilities)
    assert joint.tolist() == [[2, 1, 0], [0, 1, 1], [1, 1, 1]]
    assert np.flatnonzero(goldcross.find_label_errors(labels, probabilities)).tolist() == [
        2,
        5,
        7,
        8,
    ]
    # Label 1's two confident examples stand for three.
    expected = np.array([[2, 0, 1], [1, 1.5, 1], [0, 1.5, 1]]) / [[3], [3.5], [2.5]]
    assert noise.transition_from_joint(labels, probabilities) == pytest.approx(expected)


@needs_samples
@pytest.mark.parametrize(("name", "count"), [("cifar10", 244), ("mnist", 15)])
def test_flags_agree_with_cleanlab_on_real_probabilities(name, count):
    folder = SHARED / "label_noise/label_errors"
    labels = np.load(folder / f"{name}_test_set_original_labels.npy")
    probabilities = np.load(folder / f"{name}_test_set_pyx.npy")
    flags = goldcross.find_label_errors(labels, probabilities)
    assert flags.sum() == count
    assert np.array_equal(flags, cleanlab_flags(labels, probabilities))
    if name == "cifar10":
        votes = json.loads((folder / "cifar10_mturk.json").read_text())
        confirmed = [row["id"] for row in votes if row["mturk"]["given"] < 3]
        assert (flags[confirmed].sum(), len(confirmed)) == (48, 54)


@given(st.integers(0, 999), st.floats(-5, 0))
def test_flags_agree_with_cleanlab_on_imbalanced_binary_and_multi_label_data(seed, offset):
    rng = np.random.default_rng(seed)
    chances = expit(2 * rng.normal(size=(400, 2)) + offset)
    labels = (rng.random((400, 2)) < chances) ^ (rng.random((400, 2)) < 0.05)
    flags = goldcross.find_label_errors(labels, chances)
    for column, chance, found in zip(labels.T.astype(int), chances.T, flags.T, strict=True):
        assert np.array_equal(found, cleanlab_flags(column, np.column_stack([1 - chance, chance])))
        assert np.array_equal(found, goldcross.find_label_errors(column, chance))
        assert not found[(chance > 0.5) == column].any()


@pytest.mark.parametrize(
    ("labels", "probabilities", "message"),
    [
        ([1, 2], [[1, 0], [0, 1]], r"from 0 to 1, but labels\[1\] is 2"),
        ([0, -1], [[1, 0], [0, 1]], r"labels\[1\] is -1"),
        ([0, 0.5], [[1, 0], [0, 1]], r"labels\[1\] is 0.5"),
        (["a", "b"], [[1, 0], [0, 1]], "class numbers"),
        ([0, 1], [[1, 0], [np.nan, 1]], r"probabilities\[1, 0\] is nan"),
        ([0, 1], [[3, -3], [0, 1]], r"probabilities\[0, 0\] is 3"),
        ([0, 1, 1], [[1, 0], [0, 1]], "a row for each example"),
    ],
)
def test_bad_arrays_are_named(labels, probabilities, message):
    with pytest.raises(ValueError, match=message):
        goldcross.find_label_errors(labels, probabilities)


@needs_samples
def test_intervals_from_500_gold_labels_cover_cifar10ns_transitions():
    arrays, rng = (
        np.load(SHARED / "label_noise/cifar10n/cifar10n_labels.npz"),
        np.random.default_rng(0),
    )
    truth = arrays["clean_label"]
    for name in ("aggre_label", "random_label1", "worse_label"):
        whole, covered = noise.estimate_transition(truth, arrays[name]).matrix, []
        for _ in range(200):
            gold = rng.choice(len(truth), 500, replace=False)
            found = noise.estimate_transition(truth[gold], arrays[name][gold])
            covered.append((found.low <= whole) & (whole <= found.high))
        print(name, np.mean(covered), np.mean(covered, axis=0).diagonal().mean())
        assert 0.89 < np.mean(covered) < 0.97


def test_a_transitions_intervals_widen_for_groups_and_an_absent_class_is_unknown():
    truth, said = np.zeros(200, int), np.repeat(np.arange(20) % 4 == 0, 10)
    plain = noise.estimate_transition(truth, said)
    grouped = noise.estimate_transition(truth, said, groups=np.arange(200) // 10)
    alone = noise.estimate_transition(truth[::10], said[::10])
    assert plain.matrix[0].tolist() == [0.75, 0.25]
    assert grouped.high == pytest.approx(alone.high)
    assert grouped.high[0, 1] > plain.high[0, 1] + 0.1
    assert np.isnan(plain.matrix[1]).all()
    assert (plain.low[1, 0], plain.high[1, 0]) == (0, 1)


def test_out_of_sample_probabilities_cannot_recognise_a_group():
    rng, groups = np.random.default_rng(0), np.arange(400) // 10
    features, labels = rng.normal(size=(40, 100))[groups], groups % 2

    def accuracy(**options):
        found = noise.out_of_sample_probabilities(features, labels, **options)
        return (found.argmax(axis=1) == labels).mean()

    assert accuracy() > 0.95
    assert accuracy(groups=groups) < 0.7


def test_the_test_of_dependence_keeps_its_level_and_finds_dependence():
    rng, truth = np.random.default_rng(0), np.arange(100) % 2
    features = rng.normal(size=(100, 8)) + 2 * truth[:, None]
    blind = [image_dependence(features, truth, truth ^ (rng.random(100) < 0.2)) for _ in range(100)]
    assert 0.02 < np.mean(np.array(blind) <= 0.1) < 0.2
    assert image_dependence(features, truth, truth ^ (features[:, 0] - 2 * truth > 0.8)) < 0.01
    assert image_dependence(features, truth, truth) is None


@pytest.mark.parametrize(("slope", "widest"), [(8, 0.08), (0.8, 0.6)])
def test_the_rate_of_random_flips_is_uncertain_only_where_classes_overlap(slope, widest):
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1000, 1))
    wrong = rng.random(1000) < 0.2
    labels = ((rng.random(1000) < expit(slope * x[:, 0])) ^ wrong).astype(int)
    probabilities = noise.out_of_sample_probabilities(x, labels)
    rates = draw_wrong_labels(labels, probabilities, np.arange(1000), rng).mean(axis=1)
    assert rates.min() < wrong.mean() < rates.max()
    assert widest / 4 < np.ptp(np.quantile(rates, [0.05, 0.95])) < widest


def test_the_study_noise_meets_the_chapters_figures(tmp_path):
    launch("goldcross", "run", "noise", cwd=tmp_path)
    bins, boundary, detection = (
        pd.read_csv(tmp_path / f"results/noise/tables/{name}.csv")
        for name in ("posterior", "boundary", "detection")
    )
    formula = bins.rho0 + (1 - bins.rho0 - bins.rho1) * bins.eta
    assert ((bins.frequency - formula).abs() < 4 * bins.standard_error).all()
    assert boundary.predicted_eta.tolist() == pytest.approx([0.5, 2 / 3])
    assert (boundary.crossing_score - boundary.predicted_score).abs().max() < 0.25
    assert boundary.clean_risk.tolist() == pytest.approx([0.251, 0.278], abs=0.01)
    assert detection.bayes_risk.iloc[[0, -1]].tolist() == pytest.approx([0.04, 0.35], abs=0.002)
    assert detection.precision.iloc[[0, -1]].tolist() == pytest.approx([0.999, 0.34], abs=0.02)
    assert detection.recall.between(0.54, 0.71).all()
    assert (tmp_path / "results/noise/report.html").read_text().count("<img") == 3
    assert not list(tmp_path.glob("resources/*/*"))
