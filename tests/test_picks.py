import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldcross.core import picks
from goldcross.core.head.fitting import fit_head, fit_uncalibrated_head
from goldcross.core.head.pool import Pool
from goldcross.core.metrics import macro_auc
from goldcross.core.picks import Picker, PickingPool, Progress, replay_picks

NONE = np.empty(0, int)


def clusters(count=400, kinds=20, classes=2, seed=0, spread=0.6):
    """Each kind of image is a cluster with one class. Some kinds are far more common."""
    rng = np.random.default_rng(seed)
    shares = 1 / np.arange(1, kinds + 1)
    kind = rng.choice(kinds, count, p=shares / shares.sum())
    embeddings = rng.normal(size=(kinds, 24))[kind] + spread * rng.normal(size=(count, 24))
    return embeddings, np.eye(classes, dtype=bool)[kind % classes]


def pool_of(embeddings, priors=(), groups=None, pictures=None, order=None, exclusive=True):
    rows = np.arange(len(embeddings))
    groups, pictures, order = (rows if own is None else own for own in (groups, pictures, order))
    return PickingPool(
        embeddings, [embeddings.shape[1]], priors, groups, pictures, order, exclusive
    )


@pytest.mark.parametrize(("classes", "exclusive"), [(2, True), (4, True), (3, False)])
def test_picks_teach_more_than_random_labels(classes, exclusive):
    leads = []
    for seed in range(10):
        embeddings, targets = clusters(classes=classes, seed=seed)
        picker = Picker(pool_of(embeddings[:250], exclusive=exclusive), NONE)
        pool = Pool.build(embeddings[:250], [24])
        heads = (
            fit_uncalibrated_head(pool, rows, targets[rows], exclusive=exclusive)
            for rows in (replay_picks(picker, targets, 24)[0], np.arange(24))
        )
        ours, chance = (macro_auc(targets[250:], h.probabilities(embeddings[250:])) for h in heads)
        leads.append(ours - chance)
    assert np.mean(leads) > 0.01


@given(st.integers(1, 30), st.integers(1, 40), st.booleans(), st.integers(0, 10**6))
def test_any_batch_is_allowed_new_and_a_quarter_random(size, count, exclusive, seed):
    rng = np.random.default_rng(seed)
    embeddings, targets = clusters(size, classes=3, seed=seed)
    pictures, order = rng.integers(size, size=size), rng.permutation(size)[: 1 + 3 * size // 4]
    labelled, pending = np.array_split(rng.permutation(size)[: rng.integers(size)], 2)
    priors = [rng.normal(size=(size, 3))] * rng.integers(3)
    pool = pool_of(embeddings, priors, rng.integers(5, size=size), pictures, order, exclusive)
    taken = np.r_[labelled, pending]
    if not (left := set(pictures[order]) - set(pictures[taken])):
        return
    progress = Progress(labelled, targets[labelled], pending)
    rows, is_random = Picker(pool, taken).batch(progress, count)
    assert len(rows) == len(set(pictures[rows]) & left) == min(count, len(left))
    assert set(rows) <= set(order)
    unused = set(pool.reserved) - set(rows[is_random])
    is_used_up = set(pictures[list(unused)]).isdisjoint(left)
    assert is_used_up or (4 * is_random.cumsum() >= np.arange(1, len(rows) + 1)).all()
    assert is_random.all() or set(rows[is_random]) <= set(pool.reserved)


def test_the_random_picks_do_not_depend_on_the_images_or_the_labels():
    order = np.random.default_rng(0).permutation(200)
    for seed in (0, 1):
        embeddings, targets = clusters(200, seed=seed)
        rows, is_random = replay_picks(Picker(pool_of(embeddings, order=order), NONE), targets, 160)
        assert rows[is_random].tolist() == order[:40].tolist()


def test_a_larger_replay_only_adds_picks():
    embeddings, targets = clusters(200)
    few, many = (replay_picks(Picker(pool_of(embeddings), NONE), targets, n)[0] for n in (10, 50))
    assert few.tolist() == many[:10].tolist()


def test_a_labeler_leads_the_first_batch_to_a_rare_class():
    rng = np.random.default_rng(0)
    embeddings, is_rare = rng.normal(size=(600, 24)), np.arange(600) % 50 == 0
    embeddings[is_rare, 0] += 3
    scores, targets = embeddings[:, :1] * [-1, 1], np.empty((0, 2), bool)
    found = [
        is_rare[Picker(pool_of(embeddings, priors), NONE).batch(Progress(NONE, targets), 40)[0]][1:]
        for priors in ([scores], [])
    ]
    assert found[0].sum() >= 3 > found[1].sum()


def test_picks_spread_over_patients():
    embeddings, targets = clusters(200)
    groups = np.arange(200) // 5
    picker = Picker(pool_of(embeddings, groups=groups, order=np.arange(200)[::-1]), NONE)
    assert len(set(groups[picker.by_head(Progress(NONE, targets[:0]), 20)])) == 20


def test_the_variances_update_equals_a_fresh_start():
    rng = np.random.default_rng(0)
    features, weights = rng.normal(size=(30, 300)) / 10, rng.random(30)
    updated = picks._Variance(features, features[:4], weights, 0.3)
    for row in (7, 11, 12):
        updated.observe(row)
    fresh = picks._Variance(features, features[[0, 1, 2, 3, 7, 11, 12]], weights, 0.3)
    assert updated.reductions() == pytest.approx(fresh.reductions())


def test_a_large_pool_is_picked_from_a_sample(monkeypatch):
    monkeypatch.setattr(picks, "MOST_CANDIDATES", 50)
    embeddings, targets = clusters(300)
    rows, is_random = replay_picks(Picker(pool_of(embeddings), NONE), targets, 200)
    assert len(set(rows)) == 200
    assert (~is_random).sum() == 150


def test_the_score_rests_on_random_labels_and_all_are_learned_from():
    rng = np.random.default_rng(0)
    embeddings = rng.normal(size=(2000, 8))
    margin = embeddings[:, 0] + 0.3 * rng.normal(size=2000)
    targets, pool = np.c_[margin < 0, margin > 0], Pool.build(embeddings[:600], [8])
    hard = 60 + np.abs(embeddings[60:600, 0]).argsort()[:180]
    rows = np.r_[:60, hard]
    honest, naive = (
        fit_head(pool, rows, targets[rows], rows, exclusive=True, picked=picked)
        for picked in (rows >= 60, None)
    )
    truth = macro_auc(targets[600:], honest.head.probabilities(embeddings[600:]))
    assert honest.scores.auc.low < truth < honest.scores.auc.high
    assert naive.scores.auc.high < truth - 0.05
    assert honest.head.weights == pytest.approx(
        naive.head.weights * (honest.head.weights / naive.head.weights)[0, 0]
    )
