"""The paper's claims, on cells made from its own tables and on cells that contradict them."""

import numpy as np
import pandas as pd
import pytest

from goldcross.analysis.effects import effect_rows
from goldcross.analysis.estimates import CellAUCs, Estimate
from goldcross.analysis.frames import ARM, even_grid
from goldcross.analysis.noise import noise_costs
from goldcross.core.gains import seed_draws
from goldcross.paper import published, tables
from goldcross.paper.claims import check_claims
from goldcross.paper.experiments import Experiments
from goldcross.paper.statistics import Censored, smallest, widest_gap

USUAL = ["d", "densenet121.tag", "vlm", "none", "map", "none", "merge", "paper", "stratified"]
TABLE_1 = published.TABLE_1.stack()
NO_LABELERS = pd.DataFrame(columns=["dataset", "labeler"])


def cells(experiment, aucs, seeds=3, **arm):
    """`aucs` is by gold and weak count. The seeds scatter by about 0.002 around each."""
    arm = dict(zip(ARM, USUAL, strict=True)) | arm | {"experiments": experiment}
    rows = []
    for (n_gold, n_weak), auc in dict(aucs).items():
        errors = np.random.default_rng([n_gold, n_weak, *map(ord, str(arm))]).normal(
            0, 0.002, seeds
        )
        point = {"n_gold": n_gold, "n_weak": n_weak} | (
            {} if n_weak else dict.fromkeys(ARM[2:7], "")
        )
        for seed, error in enumerate(errors - errors.mean()):
            rows.append(arm | point | {"seed": seed, "auc": auc + error})
    return pd.DataFrame(rows)


def run(*parts, labelers=NO_LABELERS, filters=NO_LABELERS):
    return Experiments(CellAUCs.without_test_noise(pd.concat(parts)), labelers, filters)


def claims(*parts, **assessed):
    return check_claims(run(*parts, **assessed)).set_index("key")


def with_gains(gains):
    return {(gold, weak): 0.7 + weak * gain for gold, gain in gains.items() for weak in (0, 1)}


def students(aucs):
    return [cells("students", own, student=f"{network}.tag") for network, own in aucs.items()]


def noise(experiment, **controls):
    return [
        cells(experiment, {(gold, 50000): auc for gold, auc in aucs.items()}, control=control)
        for control, aucs in controls.items()
    ]


def test_table_1_gives_the_crossover_the_gain_and_the_harm():
    found = claims(cells("pcam", TABLE_1))
    judged = found[found.verdict != "not run"]
    assert judged.measured.to_dict() == pytest.approx(
        {"crossover-pcam": 71.6, "gain-at-10": 0.267, "harm-pcam": -0.096}, rel=1e-3
    )
    assert set(judged.verdict) == {"reproduced"}

    table = tables.table_1(run(cells("pcam", TABLE_1)))
    assert table.auc.to_numpy() == pytest.approx(table.published_auc)
    best = table.groupby("n_gold")[["gain", "published_best_gain"]].max()
    assert best.gain.drop(100).to_numpy() == pytest.approx(best.published_best_gain.drop(100))
    assert best.gain[100] == pytest.approx(-0.013)


def test_table_2_gives_the_gap_between_structured_and_random_noise():
    paper = published.TABLE_2
    parts = noise("noise_pcam", none=paper.structured, random=paper.random)
    claim = claims(*parts).loc["noise-pcam"]
    assert (claim.measured, claim.verdict) == (pytest.approx(-0.1012), "reproduced")
    table = tables.table_2(run(*parts))
    assert table.gap.to_numpy() == pytest.approx(table.published_gap, abs=0.0011)
    swapped = noise("noise_pcam", none=paper.random, random=paper.structured)
    assert claims(*swapped).verdict["noise-pcam"] == "not reproduced"


def test_table_3_gives_the_band():
    def band(ceilings):
        aucs = {
            n: {(10, 1): auc - 0.1, (50, 1): auc, (100, 1): 0.99} for n, auc in ceilings.items()
        }
        parts = [part for n, own in aucs.items() for part in students({n: own | gold_only})]
        return claims(*parts).loc["ceiling-band"]

    gold_only, ceilings = (
        dict.fromkeys([(10, 0), (50, 0), (100, 0)], 0.95),
        published.TABLE_3.ceiling,
    )
    assert band(ceilings)[["measured", "verdict"]].tolist() == [pytest.approx(0.024), "reproduced"]
    assert band(dict(ceilings) | {"resnet50": 0.7}).verdict == "not reproduced"
    five = band(ceilings.drop("convnext_base"))
    assert (five.verdict, five.remark) == ("inconclusive", "without convnext_base")


def test_table_4_gives_no_trend():
    def densenets(step):
        by_network = published.TABLE_4.auc.unstack() - step * np.arange(3)
        return students({n: {(g, 0): a for g, a in own.items()} for n, own in by_network.items()})

    claim = claims(*densenets(0)).loc["densenets"]
    assert (claim.measured, claim.verdict) == (pytest.approx(0.018), "reproduced")
    table = tables.table_4(run(*densenets(0)))
    assert table.auc.to_numpy() == pytest.approx(table.published_auc)
    assert claims(*densenets(0.05)).verdict["densenets"] == "not reproduced"


@pytest.mark.parametrize(
    ("experiment", "gains", "crossover", "harm"),
    [
        ("isic", {10: 0.1, 20: 0.05, 50: -0.05, 500: -0.14}, "reproduced", "reproduced"),
        ("isic", {10: 0.2, 500: 0.1, 5000: -0.02}, "not reproduced", "not reproduced"),
        ("isic", {10: -0.1, 500: -0.1}, "not reproduced", "reproduced"),
        ("isic", {50: -0.069, 500: -0.07}, "inconclusive", "inconclusive"),
        ("chest", {250: 0.03, 500: -0.03, 5000: -0.076}, "reproduced", "reproduced"),
        ("chest", {10: 0.1, 5000: 0.1}, "not reproduced", "not reproduced"),
        ("chest", {10: 0.1, 100: 0.1}, "inconclusive", "not reproduced"),
        ("pcam", {10: 0.05, 20: -0.05}, "not reproduced", "inconclusive"),
    ],
)
def test_crossovers_and_harms(experiment, gains, crossover, harm):
    verdicts = claims(cells(experiment, with_gains(gains))).verdict
    assert verdicts[[f"crossover-{experiment}", f"harm-{experiment}"]].tolist() == [crossover, harm]
    assert verdicts["gain-at-10"] == ("not reproduced" if experiment == "pcam" else "not run")


def test_one_seed_settles_nothing():
    found = claims(cells("pcam", TABLE_1, seeds=1))
    assert found.measured["crossover-pcam"] == pytest.approx(71.6, abs=0.05)
    assert set(found.verdict) == {"inconclusive", "not run"}


@pytest.mark.parametrize(
    ("changed", "together", "later"),
    [
        ({"resnet50": 400}, "reproduced", "reproduced"),
        ({"resnet50": 1e9}, "reproduced", "reproduced"),
        ({"resnet50": 20, "densenet264": 1}, "reproduced", "not reproduced"),
        ({"resnet50": 900, "convnext_base": 400}, "not reproduced", "reproduced"),
        (dict.fromkeys(published.TABLE_3.index, 1e9), "inconclusive", "inconclusive"),
    ],
)
def test_when_the_students_cross(changed, together, later):
    crossovers = dict.fromkeys(published.TABLE_3.index, 70) | changed
    gains = {
        network: {gold: min(0.2, 0.1 * np.log10(at / gold)) for gold in (10, 100, 1000)}
        for network, at in crossovers.items()
    }
    found = claims(*students({network: with_gains(own) for network, own in gains.items()}))
    assert found.verdict[["cross-together", "resnet-later"]].tolist() == [together, later]


@pytest.mark.parametrize(
    ("own_rate", "verdict"),
    [(0.61, "reproduced"), (0.67, "not reproduced"), (None, "inconclusive")],
)
def test_the_sign_flip_must_hold_at_both_rates(own_rate, verdict):
    aucs = {"none": 0.64, "entrywise": own_rate, "entrywise-projected": 0.55}
    parts = noise("noise_chest", **{name: {10: auc} for name, auc in aucs.items() if auc})
    assert claims(*parts).verdict["noise-chest"] == verdict


@pytest.mark.parametrize(("sign", "verdict"), [(1, "reproduced"), (-1, "not reproduced")])
def test_the_filters_effect_is_given_per_regime(sign, verdict):
    plain = with_gains({10: 0.2, 20: 0.1, 50: 0, 500: -0.1})
    changes = {10: -0.006, 20: -0.006, 50: 0.1, 500: 0.02}
    filtered = {(gold, 1): plain[gold, 1] + sign * change for gold, change in changes.items()}
    parts = cells("filter", plain), cells("filter", filtered, filter="confident")
    found = claims(*parts).loc[["filter-below", "filter-above"]]
    assert found.measured.to_numpy() == pytest.approx(sign * np.array([-0.006, 0.02]))
    assert set(found.verdict) == {verdict}
    rows = [(row["regime"], row["points"], row["effect"]) for row in effect_rows(run(*parts).aucs)]
    expected = [("helps", 2, -0.006), ("tie", 1, 0.1), ("hurts", 1, 0.02)]
    assert rows == [(regime, n, pytest.approx(sign * effect)) for regime, n, effect in expected]


@pytest.mark.parametrize(("offset", "verdict"), [(0.01, "reproduced"), (0.15, "not reproduced")])
def test_the_labelers_claims(offset, verdict):
    def assessed(columns, **figures):
        ends = {"": 0, "_low": -0.01, "_high": 0.01}
        scores = {
            n + e: figure + offset + by for n, figure in figures.items() for e, by in ends.items()
        }
        return pd.DataFrame([{"dataset": "d", "labeler": "vlm"} | columns | scores])

    found = claims(
        cells("pcam|filter", TABLE_1),
        labelers=assessed({}, accuracy=0.728, auc=0.84),
        filters=assessed({"filter": "confident"}, coverage=0.51, accuracy=0.836),
    )
    keys = ["accuracy-pcam", "auc-pcam", "filter-coverage", "filter-accuracy"]
    assert set(found.verdict[keys]) == {verdict}
    assert found.verdict["accuracy-isic"] == "not run"


def test_a_claim_reads_only_the_cells_of_its_own_experiment():
    others = cells("noise_chest", {(10, 50000): 0.1})
    found = claims(cells("chest", with_gains({10: 0.1, 500: -0.01})), others)
    assert found.measured["harm-chest"] == pytest.approx(-0.01)


def test_the_steps_of_noise_add_up_from_the_true_labels_to_the_labelers():
    aucs = {"projected": 0.9, "random": 0.85, "classwise": 0.84, "none": 0.7}
    parts = noise("e", **{name: {10: auc, 1000: auc + 0.02} for name, auc in aucs.items()})
    oracle = {(10, 50000): 0.95, (1000, 50000): 0.97}
    parts.append(cells("e", oracle, control="oracle", labeler="", projection=""))
    parts.append(cells("e", {(10, 0): 0.6, (1000, 0): 0.9}))
    rows = pd.DataFrame(noise_costs(run(*parts).aucs, [("d", "vlm")]))
    assert rows.regime.tolist() == ["helps"] * 5 + ["hurts"] * 5
    assert rows.control.tolist() == ["oracle", *aucs] * 2
    assert rows.step.dropna().tolist() == pytest.approx([-0.05, -0.05, -0.01, -0.14] * 2)


def test_noise_alone_seldom_makes_equal_students_look_apart():
    rng, apart = np.random.default_rng(0), 0
    for _ in range(200):
        aucs = rng.normal(0.85, 0.05, (6, 3))
        draws = seed_draws(aucs).T
        ceilings = [Censored.of(Estimate(*own)) for own in zip(aucs.mean(1), draws, strict=True)]
        apart += widest_gap([ceilings]).low > 0
    assert apart <= 0.08 * 200


def test_the_lowest_of_many_equal_gains_seldom_looks_lower_than_it_is():
    rng, lower = np.random.default_rng(0), 0
    for _ in range(200):
        gains = rng.normal(-0.07, 0.01, (24, 3))
        points = [Estimate(*own) for own in zip(gains.mean(1), seed_draws(gains).T, strict=True)]
        lower += smallest(points, points[-1]).high < -0.07
    assert lower <= 0.08 * 200


def test_more_weak_labels_than_the_paper_reports_on_decide_no_claim():
    aucs = with_gains({10: 0.2, 5000: -0.02}) | {(10, 262_144): 0.9, (5000, 262_144): 0.5}
    assert claims(cells("pcam", aucs)).measured["harm-pcam"] == pytest.approx(-0.02)


def test_a_weak_count_that_only_some_gold_counts_have_is_never_the_best():
    aucs = with_gains({10: 0.1, 100: -0.1, 1000: -0.1}) | {(10, 9): 0.9, (100, 9): 0.9}
    uneven = cells("e", aucs)
    assert set(even_grid(uneven).n_weak) == {0, 1}
    assert set(even_grid(uneven.query("n_gold != 10 or n_weak != 1")).n_weak) == {0, 1, 9}
