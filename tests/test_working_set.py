"""The sample of a large pool that `decide`, `fit`, `audit` and the picks embed."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import edit, launch, make_dataset, plan_study
from hypothesis import given
from hypothesis import strategies as st
from loop_study import give, opened, truth, write_loop_study

from goldcross.data.working_set import working_set


def dataset_with(labelled):
    return make_dataset(np.arange(len(labelled)) % 2, labelled=labelled)


@given(st.integers(2, 300), st.floats(0, 1), st.integers(1, 80), st.integers(0, 10**6))
def test_it_keeps_every_label_and_enough_others_and_says_how_many(count, share, size, seed):
    whole = dataset_with(np.random.default_rng(seed).random(count) < share)
    part = working_set(whole, size)
    assert set(part.image[part.labelled]) == set(whole.image[whole.labelled])
    others, kept = (~whole.labelled).sum(), (~part.labelled).sum()
    assert kept >= min(others, 0.75 * size)
    assert others - kept == (part.n_left_out or 0)
    assert (f"{kept} of the {others} others" in part.sample_note) == (kept < others)


def test_labelling_changes_the_sample_only_by_doubling_it():
    whole = dataset_with(np.zeros(1000, bool))
    first = working_set(whole, 100).image

    def after(labels):
        return working_set(replace(whole, labelled=np.isin(whole.image, first[:labels])), 100).image

    assert after(25).tolist() == first.tolist()
    assert len(after(26)) == 200 and set(first) < set(after(26))


@pytest.fixture
def study(tmp_path, monkeypatch):
    write_loop_study(tmp_path, 200)
    monkeypatch.chdir(tmp_path)
    edit(Path("study.yaml"), "decision: {", "decision: {pool: 60, ")


def test_answers_do_not_embed_again_and_a_student_gets_the_whole_pool(study):
    before = opened()
    give(before, str(before.dataset.image[0]), "benign")
    assert opened().plan.pick_pool_folder("spots") == before.plan.pick_pool_folder("spots")
    assert len(before.dataset.image) == 60
    taught = plan_study("study.yaml", all_goals=True, student="resnet18.a1_in1k")
    assert len(taught.datasets["spots"].dataset.image) == 200


@pytest.mark.slow
def test_each_command_embeds_the_sample_and_speaks_for_the_whole_pool(study):
    launch("goldcross", "next", "study.yaml", "batch.csv", "--count", "14", "--random")
    sheet = pd.read_csv("batch.csv")
    sheet.assign(label=sheet.image.map(truth)).to_csv("batch.csv", index=False)
    launch("goldcross", "add", "study.yaml", "batch.csv")
    for command in ("decide", "fit", "audit"):
        done = launch("goldcross", command, "study.yaml")
        assert "a random 46 of the 186 others" in done.stdout
        assert "left out" not in done.stderr
    assert pd.read_csv("results/study/decision.csv").n_weak.item() == 186
    assert [len(np.load(path)) for path in Path("resources/pixels").glob("*.npy")] == [60]
