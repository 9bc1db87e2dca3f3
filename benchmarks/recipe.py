"""Sweep the learning rate and `min_steps` of the recipe `fair`, scored on the validation split.

The inputs are files that a study has made, under results/<study>/work/ and resources/.
"""

import argparse
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, replace
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from goldcross.base.files import read_json
from goldcross.data.dataset import Dataset
from goldcross.training.cell import run_cell
from goldcross.training.recipes import choose_recipe

AXES = ["learning_rate", "min_steps", "n_gold", "n_weak", "seed"]


def validation_auc(options, point):
    point = dict(zip(AXES, point, strict=True))
    overrides = {name: point[name] for name in AXES[:2]}
    recipe = choose_recipe("fair", options.student, options.augment, overrides)
    spec = {"cell": point | {"student": options.student, "draw": "stratified"}}
    spec["cell"]["method"] = "merge"
    dataset = Dataset.load(options.labels)
    # The test split takes no part in choosing a default.
    split = np.select(
        [dataset.split == "validation", dataset.split == "train"], ["test", "train"], ""
    )
    with tempfile.TemporaryDirectory() as folder:
        labels, output = Path(folder, "labels.npz"), Path(folder, "metrics.json")
        replace(dataset, split=split).save(labels)
        inputs = {name: getattr(options, name) for name in ("pixels", "weights", "weak_labels")}
        inputs["weak"] = inputs.pop("weak_labels")
        run_cell(spec | {"recipe": asdict(recipe)}, output, labels=labels, **inputs)
        return point | {"auc": read_json(output)["auc"]}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("labels", "pixels", "student", "weights"):
        parser.add_argument(name)
    parser.add_argument("--weak-labels")
    parser.add_argument("--augment", nargs="*", default=["shift"])
    parser.add_argument("--rates", nargs="+", type=float, default=[3e-4, 1e-3, 3e-3])
    parser.add_argument("--steps", nargs="+", type=int, default=[50, 100, 200, 400])
    parser.add_argument("--gold", nargs="+", type=int, default=[20, 200])
    parser.add_argument("--weak", nargs="+", type=int, default=[0])
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--workers", type=int, default=multiprocessing.cpu_count())
    options = parser.parse_args()

    grid = product(options.rates, options.steps, options.gold, options.weak, range(options.seeds))
    with ProcessPoolExecutor(options.workers, multiprocessing.get_context("spawn")) as pool:
        runs = pd.DataFrame(pool.map(partial(validation_auc, options), grid))
    summary = runs.groupby(AXES[:-1]).auc.agg(lambda auc: f"{auc.mean():.3f}±{auc.std():.3f}")
    print(summary.unstack("min_steps").to_string())


if __name__ == "__main__":
    main()
