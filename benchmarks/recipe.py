"""Sweep the learning rate and `min_steps` of the recipe `fair`, scored on the validation split.

The inputs are files that a study has made. The labels are in results/STUDY/work/labels/, the weak
ones in results/STUDY/work/weak_labels/, and the rest in resources/pixels/ and resources/students/.
"""

import argparse
import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from cells import merge_cell, read_weak_labels

from goldcross.base.files import map_array
from goldcross.base.hardware import claim_hardware
from goldcross.core.metrics import macro_auc
from goldcross.data.dataset import Dataset
from goldcross.training.cell import run_cell
from goldcross.training.recipes import choose_recipe
from goldcross.training.trainer import Trainer

AXES = ["learning_rate", "min_steps", "n_gold", "n_weak", "seed"]


def validation_auc(options, point):
    point = dict(zip(AXES, point, strict=True))
    overrides = {name: point[name] for name in AXES[:2]}
    recipe = choose_recipe("fair", options.student, options.augment, overrides)
    cell = merge_cell(options.student, point["n_gold"], point["n_weak"], point["seed"])
    dataset = Dataset.load(options.labels)
    # The validation split takes the place of the test split, which must not influence a default.
    split = np.select(
        [dataset.split == "validation", dataset.split == "train"], ["test", "train"], ""
    )
    dataset = replace(dataset, split=split)
    trainer = Trainer(dataset, map_array(options.pixels), recipe, claim_hardware(1))
    trained = run_cell(cell, trainer, read_weak_labels(options.weak_labels), options.weights)
    return point | {"auc": macro_auc(dataset.targets[trained.test], trained.logits)}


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
