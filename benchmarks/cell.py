"""Time one whole cell, start-up included, beside plain PyTorch on the same data, steps and cores.

It needs no Snakemake. CUDA_VISIBLE_DEVICES="" keeps it on the CPU, and taskset picks the cores.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from goldcross.data.draw import draw_cell
from goldcross.data.index import index_images
from goldcross.data.labels import annotate, build_dataset
from goldcross.data.pixels import write_pixels
from goldcross.data.sources import Source
from goldcross.files import read_json, write_json
from goldcross.training.recipes import choose_recipe

OURS = """
import json, sys
from goldcross.training.cell import run_cell
run_cell(**json.loads(sys.argv[1]))
"""


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("images", help="a folder or archive with one sub-folder per class")
    parser.add_argument("--student", default="densenet121.tv_in1k")
    parser.add_argument("--weights", help="a folder from resources/students (default: fetch it)")
    parser.add_argument("--augment", nargs="*", default=["hflip", "vflip", "turn", "shift"])
    for name, default in {"size": 96, "gold": 200, "test": 1000, "steps": 100, "seeds": 3}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    return parser.parse_args()


def prepare(options, folder, threads):
    sample = {"train": 4 * options.gold, "validation": 0, "test": options.test}
    settings = {"classes": [], "task": None, "split": {}, "sample": sample}
    settings["columns"] = {"group": []}
    source = Source(options.images, folder)
    index = index_images(source)
    dataset, _ = build_dataset(
        settings, index, annotate(settings, source, index), folder / "split.json"
    )
    dataset.save(folder / "labels.npz")
    arguments = source, folder / "labels.npz", folder / "pixels.npy"
    write_pixels(*arguments, size=options.size, workers=threads)
    if not options.weights:
        from goldcross.training.weights import fetch_student

        options.weights = str(folder / "weights")
        fetch_student(options.student, None, options.weights)
    return dataset


def commands(options, folder, dataset, seed, threads):
    overrides = {"min_steps": options.steps, "max_epochs": 0}
    recipe = asdict(choose_recipe("fair", options.student, options.augment, overrides))
    cell = {"n_gold": options.gold, "n_weak": 0, "seed": seed, "draw": "stratified"}
    shared = {"weights": options.weights, "threads": threads}

    parts = {"train": draw_cell(dataset, **cell)[0], "test": dataset.labelled_in("test")}
    data = {
        name: [dataset.row[i].tolist(), dataset.targets[i].tolist()] for name, i in parts.items()
    }
    write_json(
        folder / f"plain-{seed}.json",
        shared | data | {"recipe": recipe, "student": options.student},
    )

    files = {"output": "metrics.json", "labels": "labels.npz", "pixels": "pixels.npy"}
    ours = shared | {name: str(folder / file) for name, file in files.items()}
    ours["spec"] = {"cell": cell | {"student": options.student}, "recipe": recipe}
    return {
        "plain": [Path(__file__).with_name("plain.py"), folder, str(seed)],
        "goldcross": ["-c", OURS, json.dumps(ours)],
    }


def main():
    options = parse_options()
    threads = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    runs = []
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        dataset = prepare(options, folder, threads)
        # Neither side should pay for a cold disk cache.
        subprocess.run([sys.executable, "-c", "import sklearn.metrics, timm"], check=True)
        for seed in range(options.seeds):
            for side, arguments in commands(options, folder, dataset, seed, threads).items():
                start = time.perf_counter()
                subprocess.run([sys.executable, *arguments], check=True)
                seconds, result = time.perf_counter() - start, read_json(folder / "metrics.json")
                runs.append({"side": side, "seed": seed, "seconds": seconds, "auc": result["auc"]})
                print(f"{side}, seed {seed}: {seconds:.1f} s, AUC {result['auc']:.3f}", flush=True)

    table = pd.DataFrame(runs).pivot(index="seed", columns="side")
    ratios = table.seconds.plain / table.seconds.goldcross
    print(f"{options.student}, {options.size} px, {options.steps} steps, {result['n_test']} tested")
    print(f"{result['device']} in {result['precision']}, {threads} cores")
    print(pd.concat([table, table.agg(["mean", "std"])]).round(3).to_string())
    print(f"Speed-up: {ratios.median():.2f} (from {ratios.min():.2f} to {ratios.max():.2f})")


if __name__ == "__main__":
    main()
