import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from goldcross import find_crossover
from goldcross.analysis.gains import paired_gains
from goldcross.core.gains import DRAWS
from goldcross.core.resampling import influence, resampling_noise
from goldcross.core.scaling import scaling_exponent
from goldcross.paper import published

GOLD, WEAK = published.TABLE_1.index.tolist(), published.TABLE_1.columns.tolist()
TABLE_1 = published.TABLE_1.to_numpy()
TABLE_4 = published.TABLE_4.deviation.xs("densenet121", level="network").to_dict()


def as_cells(aucs, gold=GOLD, weak=WEAK):
    """A table of cells from an array of shape (gold counts, weak counts, seeds)."""
    index = pd.MultiIndex.from_product(
        [gold, weak, range(aucs.shape[2])], names=["n_gold", "n_weak", "seed"]
    )
    return pd.Series(aucs.ravel(), index, name="auc").reset_index()


def with_gains(*gains):
    """Cells with one gain, or one gain per seed, at each gold count: 10, 100, 1000 and so on."""
    gains = np.array(gains).reshape(len(gains), -1)
    aucs = np.stack([np.full_like(gains, 0.5), 0.5 + gains], axis=1)
    return as_cells(aucs, 10 ** np.arange(1, len(gains) + 1), [0, 7])


def test_the_papers_table_gives_the_check_values():
    found = find_crossover(as_cells(TABLE_1[..., None]))
    assert (found.status, found.after, found.before) == ("found", 50, 100)
    assert found.estimate == pytest.approx(71.6, abs=0.05)
    assert (found.low, found.high) == (None, None)
    assert scaling_exponent(np.array(GOLD), TABLE_1[:, 0]) == pytest.approx(0.54, abs=0.005)


def test_one_weak_count_has_its_own_crossover():
    found = find_crossover(as_cells(TABLE_1[..., None]), n_weak=5000)
    assert found.estimate == pytest.approx(20 * 2.5 ** (0.180 / 0.182))


@pytest.mark.parametrize("weak_noise", ["as gold only", 0.005])
def test_the_interval_covers_the_truth_and_is_narrow(weak_noise):
    """The paper gives no deviation for weak cells, so try a large and a small one."""
    rng = np.random.default_rng(0)
    noise = np.interp(np.log(GOLD), np.log(list(TABLE_4)), list(TABLE_4.values()))
    deviation = np.tile(noise[:, None], len(WEAK))
    if weak_noise != "as gold only":
        deviation[:, 1:] = weak_noise
    tables = rng.normal(TABLE_1[..., None], deviation[..., None], (400, *TABLE_1.shape, 3))
    found = [find_crossover(as_cells(table.clip(0, 1))) for table in tables]
    coverage = np.mean([each.low <= 71.6 <= each.high for each in found])
    ratio = np.median([each.high / each.low if each.low else np.inf for each in found])
    print(f"coverage {coverage:.3f}, median ratio {ratio:.2f}")
    assert 0.85 <= coverage <= 0.96
    assert ratio <= 4


@pytest.mark.parametrize(
    ("gains", "status", "estimate"),
    [
        ((0.1, 0.05), "above grid", None),
        ((-0.1, -0.05), "below grid", None),
        ((0.0, 0.0), "below grid", None),
        ((0.1, 0.0, 0.0), "found", 100),
        ((0.2, -0.01, 0.05, -0.05), "found", 1000 * 10**0.5),
    ],
)
def test_the_running_sum_picks_the_crossing(gains, status, estimate):
    found = find_crossover(with_gains(*gains))
    assert (found.status, found.estimate) == (status, pytest.approx(estimate))


def test_ends_may_be_open():
    found = find_crossover(with_gains([0.1, -0.08, 0.01], [0.1, -0.09, -0.02]))
    assert (found.low, found.high) == (0, np.inf)


def test_a_point_with_one_seed_leaves_the_others_their_regimes():
    cells = with_gains([0.1, 0.11, 0.12], [-0.1, -0.11, -0.12]).query("n_gold == 10 or seed == 0")
    assert paired_gains(cells).regimes == ["helps", ""]
    assert find_crossover(cells).low is None


def test_regimes_follow_a_t_interval():
    gains = paired_gains(with_gains([0.1, 0.11, 0.12], [0.02, 0.0, -0.01], [-0.1, -0.11, -0.12]))
    assert gains.regimes == ["helps", "tie", "hurts"]
    assert gains.bounds[:, 0] == pytest.approx(
        0.11 + 2.92 * 0.01 / 3**0.5 * np.array([-1, 1]), abs=0.002
    )


@given(st.lists(st.lists(st.floats(-0.4, 0.4), min_size=3, max_size=3), min_size=1, max_size=6))
def test_row_order_never_matters_and_the_estimate_is_bracketed(gains):
    cells = with_gains(*gains)
    found = find_crossover(cells)
    assert find_crossover(cells.sample(frac=1, random_state=0)) == found
    assert found.low <= found.high
    if found.status == "found":
        assert found.after <= round(found.estimate) <= found.before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda cells: pd.concat([cells, cells[:1]]), "Duplicate cell: n_gold 10, n_weak 0"),
        (lambda cells: cells[1:], "No gold-only cell .* n_gold 10, seed 0"),
        (lambda cells: cells.drop(columns="seed"), "lacks the columns seed"),
        (lambda cells: cells.assign(auc=cells.auc.shift()), "auc must be a number"),
        (lambda cells: cells.assign(auc=100 * cells.auc), "auc must be a number"),
        (lambda cells: cells[cells.n_weak == 0], "no gain to measure"),
    ],
)
def test_bad_cells_are_refused(spoil, message):
    with pytest.raises(ValueError, match=message):
        find_crossover(spoil(with_gains(0.1, -0.1)))


def test_resampling_matches_a_real_bootstrap_over_groups():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(100), 3)
    targets = np.eye(3, dtype=bool)[rng.integers(3, size=100)][groups]
    cells = [targets + rng.normal(size=(100, 3))[groups] for _ in range(2)]
    noise = resampling_noise([influence(targets, logits) for logits in cells], groups)

    def gain(counts):
        first, second = (roc_auc_score(targets, c, sample_weight=counts[groups]) for c in cells)
        return first - second

    real = [gain(counts) for counts in rng.multinomial(100, [0.01] * 100, 300)]
    assert np.std(noise[:, 0] - noise[:, 1]) == pytest.approx(np.std(real), rel=0.1)
    assert noise.mean(axis=0) == pytest.approx(0, abs=0.003)


def test_test_noise_widens_an_interval_only_where_the_pair_does_not_share_it():
    cells = with_gains([0.1, 0.1], [0.1, 0.1])
    noise = np.random.default_rng(0).normal(0, 0.1, (DRAWS, 1))
    unshared = ((cells.n_weak > 0) | (cells.n_gold == 10)).to_numpy()
    assert paired_gains(cells, noise * unshared).regimes == ["helps", "tie"]
