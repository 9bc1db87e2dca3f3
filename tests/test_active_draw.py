"""`draw: active` in a study."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import STUDENT, edit, launch, plan_study, write_embeddings

from goldcross.data.dataset import Dataset

STUDY = f"""\
datasets:
  spots:
    images: photos
    labels: gold.csv
    size: 16
    split: {{test: 0.4}}
    encoders: [{{embeddings: colours.npz}}]
    labelers: {{vendor: {{scores: scores.csv}}}}
experiments:
  cold:
    <<: &active {{student: {STUDENT}, draw: active, weak: [0, 30], seeds: 2}}
    recipe: frozen
    gold: [8, 20, all]
    draw: [active, random]
  warm: {{<<: *active, gold: 8, weak: 30, seeds: 1}}
training: {{min_steps: 4, max_epochs: 1}}
"""


@pytest.fixture(autouse=True)
def study(project):
    write_embeddings(project)
    Path("active.yaml").write_text(STUDY)


def specs():
    return {key: job.spec for key, job in plan_study("active.yaml").cells.items()}


def test_a_cell_is_redone_when_its_picks_could_change_and_only_then():
    before = specs()
    edit(Path("active.yaml"), "[8, 20, all]", "[8, 20, 40, all]")
    assert before.items() < specs().items()
    arrays = dict(np.load("colours.npz"))
    np.savez("colours.npz", **arrays | {"embedding": arrays["embedding"] ** 2})
    after = specs()
    assert {key for key in before if before[key] != after[key]} == {
        key for key in before if "+active" in key
    }


@pytest.mark.slow
def test_a_study_compares_picks_with_random_labels():
    launch("goldcross", "run", "active.yaml")
    cells = pd.read_csv("results/active/tables/cells.csv")
    assert (cells.n_gold_used == cells.n_gold).all()
    gold_only = cells.query("recipe == 'frozen' and n_weak == 0")
    aucs = gold_only.pivot_table("auc", ["n_gold", "seed"], "draw")
    assert (aucs.active != aucs.random).tolist() == [True] * 4 + [False] * 2
    for dataset in map(Dataset.load, Path("results/active/work/picks").glob("*.npz")):
        assert sorted(dataset.pick_order) == dataset.labelled_in("train").tolist()
        assert dataset.picked is None or dataset.picked.sum() == 15
