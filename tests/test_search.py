"""The search: on simulated curves compared with their full grids, and through the workflow."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from helpers import edit, launch
from hypothesis import given
from hypothesis import strategies as st

from goldcross.analysis.frames import ARM
from goldcross.analysis.gains import paired_gains
from goldcross.analysis.search import Search
from goldcross.core.crossover import Crossover, locate
from goldcross.report.search import SearchResult, search_answer, search_table

COUNTS = [10, 20, 50, 100, 200, 500, 1000, 2000, 5000]


def searched(truth, start, noise, seeds=3, width=4, seed=0):
    """The search's answer, the full grid's, and the share of the cells that it trained."""
    errors = np.random.default_rng(seed).normal(0, noise, (len(COUNTS), seeds))
    table = dict(zip(COUNTS, 0.08 * np.tanh(np.log(truth / np.c_[COUNTS])) + errors, strict=True))

    def gains(depths):
        cells = [
            {"n_gold": count, "n_weak": weak, "seed": number, "auc": 0.5 + weak * gain}
            for count, depth in depths.items()
            for number, gain in enumerate(table[count][:depth])
            for weak in (0, 1)
        ]
        return paired_gains(pd.DataFrame(cells)).curve(1)

    search, depths = Search(COUNTS, seeds, start, width), {}
    while (step := search.run(depths, gains))[0]:
        assert all(depths.get(count, 0) < depth <= seeds for count, depth in step[0].items())
        depths |= step[0]
    whole = locate(gains(dict.fromkeys(COUNTS, seeds)))
    return step[1], whole, sum(depths.values()) / errors.size


@given(st.floats(3, 20_000), st.sampled_from([0, 15, 100, 700, np.inf]), st.integers(1, 5))
def test_without_noise_it_ends_at_the_full_grids_answer_from_any_start(truth, start, seeds):
    found, whole, _ = searched(truth, start, 0, seeds)
    assert found.status == whole.status
    assert found.estimate == pytest.approx(whole.estimate)


@given(st.integers(0, 999), st.integers(1, 5))
def test_it_ends_even_on_pure_noise(seed, seeds):
    found, _, share = searched(100, 50, 0.08, seeds, width=1, seed=seed)
    assert (found.low is None) == (seeds == 1)
    assert share <= 1


def test_with_noise_its_interval_covers_and_it_trains_under_half():
    runs = [searched(70, 150, 0.02, seed=seed) for seed in range(60)]
    covered = np.mean([found.low <= 70 <= found.high for found, _, _ in runs])
    shares = [share for *_, share in runs]
    print(covered, np.mean(shares))
    assert covered >= 0.85
    assert np.mean(shares) < 0.5


def test_each_curve_gets_a_row_and_a_sentence():
    values = ["d", "net", "vlm", 0.5, None, "none", "merge", "fair", "stratified"]
    arm, depths = dict(zip(ARM, values, strict=True)), {20: 3, 50: 3, 100: 1}
    search = Search(COUNTS, 3, 50, 2)
    results = [
        SearchResult(arm, 1000, search, depths, Crossover(31.6, 25, 40, "found", 20, 50), 14),
        SearchResult(arm, 1000, search, depths, Crossover(31.6, 0, 40, "found", 20, 50), 14),
        SearchResult(
            arm, "all", search, {}, Crossover(None, None, None, "above grid", 5000, None), 2
        ),
    ]
    assert search_table(results).to_csv(index=False).splitlines()[:2] == [
        f"{','.join(ARM)},n_weak,estimate,low,high,status,after,before,narrow_enough,cells",
        "d,net,vlm,0.5,,none,merge,fair,stratified,1000,31.6,25.0,40.0,found,20,50,True,14",
    ]
    text = search_answer(results, trained=30, planned=1200, table=Path("search.csv"))
    narrow, wide, one_seed, closing = text.split("\n\n")
    assert narrow == (
        "d: net, labeler vlm, filter 0.5, 1000 weak labels\n"
        "The crossover is at about 32 gold labels (90% interval: 25 to 40)."
    )
    assert "(90% interval: under 20 to 40). No further cell" in wide
    assert "The crossover is above 5,000 gold labels (no interval" in one_seed
    assert closing.startswith("This took 30 of the grid's 1,200 cells. Table: search.csv\n")


@pytest.mark.slow
def test_it_trains_part_of_the_grid_and_the_workflow_keeps_those_cells(project):
    edit(Path("small.yaml"), "gold: 8", "gold: [4, 6, 9, 13, 20, 30, 45]")
    edit(Path("small.yaml"), "seeds: 2", "seeds: 1")
    edit(Path("small.yaml"), "min_steps: 150", "min_steps: 10, max_epochs: 1")
    printed = launch("goldcross", "search", "small.yaml").stdout
    (row,) = pd.read_csv("results/small/search.csv").itertuples()
    assert f"This took {row.cells} of the grid's 14 cells" in printed
    assert row.cells < 14
    assert f"{row.cells} done" in launch("goldcross", "status", "small.yaml").stdout
