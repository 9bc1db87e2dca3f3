"""How often the 90% interval of `goldcross search` covers the crossover of a hundred seeds.

python benchmarks/search_coverage.py RESULTS [SEARCHES]

RESULTS holds the frozen cells of findings/recipes.yaml. Each search gets a few of the seeds, a
random start, and a resample of the test groups. The truth has all seeds and the whole test split.
"""

import sys
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

from goldcross.analysis.frames import arms, read_frame, read_logits
from goldcross.analysis.gains import paired_gains
from goldcross.analysis.search import Search
from goldcross.base.files import read_arrays
from goldcross.core.crossover import locate
from goldcross.core.gains import DRAWS
from goldcross.core.metrics import macro_auc
from goldcross.core.resampling import influence

WIDTH, SEED_COUNTS = 4, (3, 10)


class Replay:
    """One search's view of an arm's cells: some of their seeds, on one resample of the test set."""

    def __init__(self, paths, targets, groups, seeds, rng):
        names, group = np.unique(groups, return_inverse=True)
        members = [np.flatnonzero(group == n) for n in rng.integers(len(names), size=len(names))]
        self.images = np.concatenate(members)
        self.group = np.repeat(np.arange(len(names)), list(map(len, members)))
        self.paths, self.targets, self.seeds = paths, targets[self.images], seeds
        self.cell = cache(self._cell)

    def _cell(self, n_gold, n_weak, seed):
        """Its AUC, and the noise that `core.resampling.resampling_noise` would give it."""
        logits = read_logits(self.paths[n_gold, n_weak, seed])[self.images]
        by_group = np.bincount(self.group, influence(self.targets, logits))
        return macro_auc(self.targets, logits), resamples(len(by_group)) @ by_group.astype("f4")

    def gains(self, depths):
        weak_counts = self.paths.index.unique("n_weak")
        keys = [(n, w, s) for n in depths for w in weak_counts for s in self.seeds[: depths[n]]]
        aucs, noise = zip(*(self.cell(*key) for key in keys), strict=True)
        cells = pd.DataFrame(keys, columns=["n_gold", "n_weak", "seed"]).assign(auc=aucs)
        return paired_gains(cells, np.transpose(noise)).curve("best")


@cache
def resamples(count):
    return np.random.default_rng(1).multinomial(count, [1 / count] * count, DRAWS).astype("f4")


def searches(cells, groups, repeats):
    true_count = locate(paired_gains(cells).curve("best")).count
    paths = cells.set_index(["n_gold", "n_weak", "seed"]).path
    targets = read_arrays(Path(paths.iloc[0]).with_name("predictions.npz"))["targets"]
    counts, rng = sorted(set(cells.n_gold)), np.random.default_rng(0)
    for n_seeds in SEED_COUNTS:
        for _ in range(repeats):
            seeds = rng.choice(cells.seed.unique(), n_seeds, replace=False).tolist()
            replay = Replay(paths, targets, groups, seeds, rng)
            start = np.exp(rng.uniform(*np.log([counts[0], counts[-1]])))
            search, depths = Search(counts, n_seeds, start, WIDTH), {}
            while (step := search.run(depths, replay.gains))[0]:
                depths |= step[0]
            yield {
                "truth": true_count,
                "seeds": n_seeds,
                "covered": step[1].low <= true_count <= step[1].high,
                "narrow": search.narrow_enough(step[1]),
                "trained": sum(depths.values()) / (n_seeds * len(counts)),
            }


def coverage(results: Path, repeats: int) -> pd.DataFrame:
    cells = read_frame(results / "tables/cells.csv").query("recipe == 'frozen'")
    splits, rows = read_frame(results / "tables/splits.csv"), []
    for arm, own in arms(cells):
        images = read_arrays(Path(own.path.iloc[0]).with_name("predictions.npz"))["image"]
        groups = splits[splits.dataset == arm["dataset"]].set_index("image").group[images]
        name = {"dataset": arm["dataset"], "labeler": arm["labeler"]}
        rows += [name | row for row in searches(own, groups.to_numpy(str), repeats)]
    by_case = pd.DataFrame(rows).groupby(["dataset", "labeler", "truth", "seeds"])
    return by_case.mean().assign(searches=by_case.size()).reset_index()


if __name__ == "__main__":
    table = coverage(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 100)
    table.to_csv(Path(sys.argv[1], "search-coverage.csv"), index=False)
    print(table.round(3).to_string(index=False))
