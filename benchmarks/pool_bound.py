"""Measure what it costs to embed only a sample of a large pool.

python benchmarks/pool_bound.py SAMPLES FOLDER

The arguments are those of head.py. The pool is all of the PCam sample's training patches. To keep
that to minutes, the encoder is ResNet-18, and the labeler is a weak linear model on its features.
"""

import argparse
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
from head import show
from head_tasks import student_vectors
from PIL import Image
from sample_sets import SampleSet

from goldcross.base.files import read_arrays, write_arrays
from goldcross.core.head.fitting import fit_uncalibrated_head
from goldcross.core.head.pool import Pool
from goldcross.core.metrics import macro_auc
from goldcross.core.picks import Picker, PickingPool, replay_picks
from goldcross.study.schema import Decision

COUNTS, RARE_SHARES = (50, 200), (0.02, 0.005)


def embedded(samples, folder, split):
    if not (path := folder / f"PCam's whole {split} split.npz").exists():
        with zipfile.ZipFile(samples / f"pcam/jpeg/pcam_{split}_jpeg.zip") as archive:
            names = sorted(name for name in archive.namelist() if name.endswith(".jpg"))
            pictures = [Image.open(archive.open(name)).convert("RGB") for name in names]
        targets = np.eye(2, dtype=bool)[[int(Path(name).parent.name) for name in names]]
        vectors = student_vectors(SampleSet("pcam", pictures, targets, [], []), folder)
        write_arrays(path, vectors=vectors, targets=targets)
    return read_arrays(path).values()


def rows_of_a_run(train, test, seed):
    (vectors, targets), rng = train, np.random.default_rng(seed)
    widths, bound = [vectors.shape[1]], Decision().pool
    few, *_ = np.split(order := rng.permutation(len(vectors)), [10])
    centred = vectors - vectors.mean(axis=0)
    scores = centred @ centred[few].T @ targets[few]

    def picks(images):
        rows = np.arange(len(images))
        pool = PickingPool(vectors[images], widths, [scores[images]], rows, rows, rows, True)
        return replay_picks(Picker(pool, rows[:0]), targets[images], COUNTS[-1])[0]

    for name, size in (("whole", None), ("sample", bound)):
        images = order[10:][:size]
        for how, rows in (("random", np.arange(COUNTS[-1])), ("picked", picks(images))):
            pool = Pool.build(vectors[images], widths, [scores[images]], labelled=rows)
            for count in COUNTS:
                gold = rows[:count]
                head = fit_uncalibrated_head(pool, gold, targets[images[gold]], exclusive=True)
                auc = macro_auc(test[1], head.probabilities(test[0]))
                yield {"pool": name, "figure": f"AUC, {count} {how} labels", "value": auc}
        for share in RARE_SHARES:
            is_rare = targets[order[10:], 1]
            allowed = share / (1 - share) * (~is_rare).sum() / is_rare.sum()
            thinning = np.random.default_rng([seed, 1]).random(len(is_rare)) < allowed
            images = order[10:][~is_rare | thinning][:size]
            found = targets[images[picks(images)], 1].sum()
            yield {"pool": name, "figure": f"Found of a class of {share:.1%}", "value": found}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("samples", type=Path)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--runs", type=int, default=10)
    options = parser.parse_args()
    train, test = (
        list(embedded(options.samples, options.folder, own)) for own in ("train", "test")
    )
    rows = pd.DataFrame(
        row | {"run": run} for run in range(options.runs) for row in rows_of_a_run(train, test, run)
    )
    runs = rows.pivot_table("value", ["figure", "run"], "pool")
    by_figure = runs.assign(cost=runs["whole"] - runs["sample"]).groupby("figure")
    title = f"A pool of {len(train[0]):,}, with {train[1][:, 0].sum():,} negatives"
    show(title, by_figure.mean().assign(error=by_figure.cost.sem()), digits=3)


if __name__ == "__main__":
    main()
