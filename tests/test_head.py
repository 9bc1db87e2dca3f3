"""The head: its arithmetic, how it weighs a labeler, its honest score, and its ONNX graph."""

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import goldcross
from goldcross.core.head import pool as pool_module
from goldcross.core.head import priors as priors_module
from goldcross.core.head.fitting import fit_head
from goldcross.core.head.forecast import forecast_auc
from goldcross.core.head.pool import Pool
from goldcross.core.head.regression import regress
from goldcross.core.head.scores import Interval
from goldcross.core.head.settings import HeadSettings
from goldcross.core.probe import normal_ranks
from goldcross.decision.head import with_budget
from goldcross.model.head_graph import write_model
from goldcross.model.head_result import HeadResult


def simulate(count=600, classes=2, signal=2.0, seed=0, width=30):
    """Embeddings in which each class has a direction, and the labels as flags."""
    rng = np.random.default_rng(seed)
    targets = np.eye(classes, dtype=bool)[rng.integers(classes, size=count)]
    embeddings = rng.normal(size=(count, width))
    embeddings[:, :classes] += signal / np.sqrt(2) * targets
    return embeddings, targets


def fitted(embeddings, targets, n_gold, priors=(), groups=None, exclusive=True, start=0):
    rows = start + np.arange(n_gold)
    pool = Pool.build(embeddings, [embeddings.shape[1]], priors, labelled=rows)
    groups = rows if groups is None else groups
    return fit_head(pool, rows, targets[rows], groups, exclusive=exclusive)


def auc_on_the_rest(result, embeddings, targets):
    return roc_auc_score(targets[300:], result.head.probabilities(embeddings[300:]))


@parametrize_with_checks([goldcross.HeadClassifier()])
def test_it_is_a_scikit_learn_estimator(estimator, check):
    check(estimator)


def test_the_result_is_the_same_from_either_gram_matrix():
    rng = np.random.default_rng(0)
    features, targets = rng.normal(size=(20, 8)) / 3, rng.normal(size=(20, 3))
    priors = targets + rng.normal(size=(2, 20, 3))
    primal = regress(features, targets, priors, HeadSettings())
    # These tiny features give the kernel matrix full rank, so nothing lies outside its span.
    dual = regress(np.hstack([features, 1e-4 * np.eye(20)]), targets, priors, HeadSettings())
    assert dual.weights[:8] == pytest.approx(primal.weights, abs=1e-4)
    assert dual.trusts == pytest.approx(primal.trusts, abs=1e-4)


def test_with_no_label_it_ranks_as_the_labeler_does():
    embeddings, targets = simulate(classes=3)
    result = fitted(embeddings, targets, 0, [embeddings[:, :3]])
    assert result.scores.auc is None
    expected = roc_auc_score(targets[300:], embeddings[300:, :3])
    assert auc_on_the_rest(result, embeddings, targets) > expected - 0.02


def test_a_good_labeler_helps_and_a_useless_or_inverted_one_costs_nothing():
    embeddings, targets = simulate()
    good = (embeddings[:, 1] - embeddings[:, 0])[:, None] * [-1, 1]
    noise = np.random.default_rng(1).normal(size=(600, 1)) * [-1, 1]
    aucs, trusts = {}, {}
    for name, priors in {
        "none": [],
        "good": [good],
        "random": [noise],
        "inverted": [-good],
    }.items():
        results = [fitted(embeddings, targets, 30, priors, start=30 * n) for n in range(5)]
        aucs[name] = np.mean([auc_on_the_rest(own, embeddings, targets) for own in results])
        trusts[name] = np.mean([own.trust for own in results])
    assert aucs["good"] > aucs["none"] + 0.03
    assert min(aucs["random"], aucs["inverted"]) > aucs["none"] - 0.005
    assert trusts["inverted"] < 0 < trusts["good"]


def test_of_two_labelers_the_good_one_wins():
    embeddings, targets = simulate()
    good, bad = ((embeddings[:, n + 1] - embeddings[:, n])[:, None] * [-1, 1] for n in (0, 5))
    alone, both = (fitted(embeddings, targets, 60, priors) for priors in ([good], [bad, good]))
    aucs = [auc_on_the_rest(own, embeddings, targets) for own in (alone, both)]
    assert aucs[1] > aucs[0] - 0.01


def test_copies_of_a_patient_raise_the_score_only_without_their_groups():
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(40), 4)
    embeddings = rng.normal(size=(40, 30))[patient] + 0.1 * rng.normal(size=(160, 30))
    targets = np.eye(2, dtype=bool)[patient % 2]
    honest = fitted(embeddings, targets, 160, groups=patient).scores.auc
    assert honest.low < 0.5 < honest.high
    assert fitted(embeddings, targets, 160).scores.auc.value > 0.95


@pytest.mark.parametrize("copies", [1, 3])
def test_a_labeler_that_knows_more_than_the_embeddings_does_not_inflate_the_score(copies):
    gaps = []
    for seed in range(5):
        embeddings, targets = simulate(2300, signal=1, seed=seed, width=200)
        rng, patient = np.random.default_rng(seed), np.repeat(np.arange(300 // copies), copies)
        seen = embeddings[patient] + 0.2 * rng.normal(size=(300, 200))
        scores = (4 * targets[patient, 1] + rng.normal(size=300))[:, None] * [-1, 1]
        pool, rows = Pool.build(seen, [200], [scores], groups=patient), np.arange(150)
        result = fit_head(pool, rows, targets[patient[rows]], patient[rows], exclusive=True)
        gaps.append(result.scores.auc.value - auc_on_the_rest(result, embeddings, targets))
    assert np.mean(gaps) == pytest.approx(0, abs=0.06)


def test_a_groups_own_part_is_what_a_refit_without_it_loses(monkeypatch):
    monkeypatch.setattr(pool_module, "MOST_ANCHORS", 40)
    monkeypatch.setattr(priors_module, "_RIDGES", np.array([0.3]))
    embeddings, targets = simulate(60)
    groups, anchors = np.arange(60) % 12, np.arange(40)
    pool = Pool.build(
        embeddings, [30], [targets + embeddings[:, :2]], labelled=anchors, groups=groups
    )
    features, members = pool.features(np.arange(60)), groups == 0
    scores = normal_ranks((targets + embeddings[:, :2])[anchors], anchors)
    rest = anchors[~members[anchors]]
    refit = Ridge(alpha=0.3).fit(features[rest, :-1], scores[rest])
    without = features[members] @ pool.priors[0] - pool.own_parts[0][members]
    assert without == pytest.approx(refit.predict(features[members, :-1]), abs=1e-6)


def test_the_estimator_ignores_an_offset_that_both_scores_share():
    embeddings, targets = simulate()
    given = embeddings[:10], targets[:10, 1]
    plain, shifted = (
        goldcross.HeadClassifier().fit(*given, unlabelled=embeddings[10:], labeler_scores=scores)
        for scores in (embeddings[:, :2], embeddings[:, :2] + 50 * embeddings[:, 5:6])
    )
    assert shifted.predict_proba(embeddings) == pytest.approx(plain.predict_proba(embeddings))


def test_labels_that_mean_nothing_score_a_half_on_average():
    aucs = [fitted(*simulate(30, signal=0, seed=seed), 30).scores.auc.value for seed in range(30)]
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.05)


def test_beyond_the_anchors_it_still_learns_and_is_calibrated(monkeypatch):
    monkeypatch.setattr(pool_module, "MOST_ANCHORS", 100)
    embeddings, targets = simulate(3000)
    result = fitted(embeddings, targets, 1500)
    assert len(result.head.anchors) == 100
    peer = LogisticRegression().fit(embeddings[:1500], targets[:1500, 1])
    ours = log_loss(targets[1500:, 1], result.head.probabilities(embeddings[1500:]))
    assert ours < log_loss(targets[1500:, 1], peer.predict_proba(embeddings[1500:])) + 0.02


@given(st.integers(0, 12), st.integers(2, 4), st.booleans(), st.integers(0, 10**6))
def test_any_few_labels_give_probabilities(n_gold, classes, exclusive, seed):
    embeddings, targets = simulate(14, classes, seed=seed, width=6)
    groups = np.random.default_rng(seed).integers(3, size=n_gold)
    result = fitted(embeddings, targets, n_gold, [embeddings[:, :classes]], groups, exclusive)
    for probabilities in (result.head.probabilities(embeddings), result.held_out):
        assert ((probabilities > 0) & (probabilities < 1)).all()
        assert not exclusive or probabilities.sum(axis=1) == pytest.approx(1)


def test_identical_images_and_a_constant_labeler_do_no_harm():
    result = fitted(np.ones((20, 5)), simulate(20)[1], 10, [np.ones((20, 2))])
    assert np.isfinite(result.head.probabilities(np.ones((1, 5)))).all()


def test_a_budget_gets_a_forecast_within_the_tested_range():
    embeddings, targets = simulate(100)
    own, rows = fitted(embeddings, targets, 40), np.arange(40)
    forecast = [(count, forecast_auc(own.scores.auc, count / 40)) for count in (80, 160)]
    result = HeadResult(own.head, rows, own.held_out, own.scores, 0, rows[:0], forecast)
    counts, aucs = zip(*with_budget(result, 60).forecast, strict=True)
    assert counts == (80, 100, 160)
    assert aucs[0].value < aucs[1].value < aucs[2].value
    assert with_budget(result, 500).forecast == forecast


def test_a_forecast_rises_with_the_labels():
    now = Interval(0.8, 0.7, 0.88)
    twice, four_times = (forecast_auc(now, factor) for factor in (2, 4))
    assert now.value < twice.value < four_times.value < 1
    assert four_times.low < four_times.value < four_times.high


@pytest.mark.parametrize("exclusive", [True, False])
def test_the_onnx_graph_and_the_saved_file_give_the_heads_numbers(tmp_path, exclusive):
    embeddings, targets = simulate(200, 3)
    rows = np.arange(50)
    pool = Pool.build(embeddings, [10, 20], [embeddings[:, :3]])
    result = fit_head(pool, rows, targets[rows], rows, exclusive=exclusive)
    forecast = [(100, forecast_auc(result.scores.auc, 2))]
    saved = HeadResult(result.head, rows, result.held_out, result.scores, 0.5, rows[:0], forecast)
    saved.save(tmp_path / "head.npz")
    loaded = HeadResult.load(tmp_path / "head.npz")
    assert (loaded.scores, loaded.forecast) == (result.scores, forecast)

    assert write_model(loaded.head, [10, 20], tmp_path / "model.onnx") is None
    new = np.vstack([embeddings[:20], 3 * embeddings[:1]]).astype(np.float32)
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    probabilities, novelty = session.run(None, {"embeddings": new})
    assert probabilities == pytest.approx(result.head.probabilities(new), abs=1e-4)
    assert (novelty > loaded.head.unusual_above).tolist() == [False] * 20 + [True]


def test_the_estimator_takes_names_a_pool_and_a_labeler():
    embeddings, targets = simulate()
    names = np.array(["benign", "malignant"])[targets.argmax(axis=1)]
    options = {"unlabelled": embeddings[20:], "labeler_scores": embeddings[:, :2]}
    model = goldcross.HeadClassifier([10, 20]).fit(embeddings[:20], names[:20], **options)
    assert model.score(embeddings[20:], names[20:]) > 0.75
    assert 0.5 < model.auc_.low < model.auc_.value <= model.auc_.high

    options["unlabelled"] = embeddings
    unaided = goldcross.HeadClassifier().fit(embeddings[:0], [], **options)
    assert unaided.score(embeddings, targets.argmax(axis=1)) > 0.75
    with pytest.raises(ValueError, match=r"must have shape \(620, 2\)"):
        model.fit(embeddings[:20], names[:20], **options)
    with pytest.raises(ValueError, match="must add up to the 30 columns"):
        goldcross.HeadClassifier([10]).fit(embeddings, names)
