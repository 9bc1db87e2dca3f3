from dataclasses import replace

import numpy as np
from helpers import make_dataset
from hypothesis import given
from hypothesis import strategies as st

from goldcross.data.draw import draw_cell

SEEDS, COUNTS = st.integers(0, 1000), st.integers(0, 150)
LABELS = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [700, 280, 20]))
DATASET = make_dataset(LABELS, np.resize(["train"] * 4 + ["test"], 1000))


@given(SEEDS, COUNTS, COUNTS, st.sampled_from(["stratified", "random"]))
def test_draws_are_nested_disjoint_and_from_the_pool(seed, small, extra, how):
    gold, weak = draw_cell(DATASET, small, small, seed, how)
    more_gold, more_weak = draw_cell(DATASET, small + extra, small + extra, seed, how)
    assert len(gold) == len(weak) == small
    assert set(gold) <= set(more_gold) <= set(DATASET.pool)
    assert set(weak) <= set(more_weak) <= set(DATASET.pool) - set(more_gold)
    assert np.array_equal(draw_cell(DATASET, small + extra, small, seed, how)[1], weak)


@given(SEEDS, st.integers(3, 400))
def test_gold_holds_every_class_in_its_share(seed, count):
    counts = DATASET.targets[draw_cell(DATASET, count, 0, seed, "stratified")[0]].sum(axis=0)
    assert counts.min() >= 1
    assert np.abs(counts - count * DATASET.targets[DATASET.pool].mean(axis=0)).max() < 1.5


def test_gold_holds_every_finding_of_a_multi_label_task():
    targets = np.random.default_rng(0).random((500, 6)) < [0.5, 0.2, 0.1, 0.02, 0.02, 0.01]
    dataset = make_dataset(targets, task="multi-label")
    assert targets[draw_cell(dataset, 6, 0, 0, "stratified")[0]].any(axis=0).all()


@given(SEEDS)
def test_weak_images_are_drawn_blind_to_the_labels(seed):
    scrambled = replace(DATASET, targets=np.random.default_rng(seed).permutation(DATASET.targets))
    weak, blind = (draw_cell(data, 0, 200, seed, "stratified")[1] for data in (DATASET, scrambled))
    assert np.array_equal(weak, blind)


def test_seeds_draw_independently():
    first, second = (set(draw_cell(DATASET, 0, 400, seed, "random")[1]) for seed in (0, 1))
    assert 170 < len(first & second) < 230


def test_gold_wins_where_they_overlap():
    gold, weak = draw_cell(DATASET, 100, "all", 0, "stratified")
    assert (len(gold), len(weak)) == (100, 700)


def test_unlabelled_images_are_weak_first_and_never_gold():
    dataset = replace(DATASET, labelled=np.arange(1000) < 100)
    gold, weak = draw_cell(dataset, "all", 720, 0, "stratified")
    assert (len(gold), len(weak)) == (80, 720)
    assert gold.max() < 100 <= weak.min()
