"""Time a grid of cells against plain and tuned PyTorch, on the same images, labels and cores.

All sides start from decoded pixels, take the same steps, and end with scored cells. Where Snakemake
is not installed, this script starts goldcross's cells side by side, as the workflow would.
"""

import json
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from cells import CellJob, bare_command, baseline, merge_cell, planned_jobs
from standins import noisy_scores, write_arrays_of_images, write_study
from timing import CORES, python, show, show_ratio, timed, workflow

from goldcross.base.files import read_json, write_arrays
from goldcross.base.records import plain
from goldcross.core import metrics
from goldcross.data.intake import take_in
from goldcross.data.pixels import write_pixels
from goldcross.data.settings import ColumnNames, LabelSettings, SampleSizes
from goldcross.data.sources import Source
from goldcross.training.recipes import choose_recipe
from goldcross.training.weights import fetch_student

_AUGMENT = ["hflip", "vflip", "turn", "shift"]
_ON_GPU = {"gold": [10, 100, 1000], "weak": 50_000, "test": 32_768, "steps": 100, "epochs": 15}
_ON_CPU = {"gold": [200], "weak": 400, "test": 500, "steps": 40, "epochs": 1}


def grid(options):
    gpu, bare = torch.cuda.is_available(), options.bare or not find_spec("snakemake")
    size = {k: getattr(options, k) or v for k, v in (_ON_GPU if gpu else _ON_CPU).items()}
    training = {"min_steps": size["steps"], "max_epochs": size["epochs"]}
    all_jobs = _prepare_jobs(options, size, training, bare)
    modes = options.cuda if gpu else ["eager"]
    # Bring the libraries into the disk cache, so that the first side is not slower for that.
    python("-c", "import sklearn.metrics, timm")

    runs = []
    for seed in range(options.rounds):
        jobs = [job for job in all_jobs if job.cell.seed == seed]
        for side, flags in {"plain": [], "tuned": ["--tuned"]}.items():
            runs += [baseline(job, *flags) | {"side": side, "seed": seed} for job in jobs]
        for mode in modes:
            seconds = _side_by_side(jobs, mode) if bare else _through_workflow(jobs, mode)
            results = [read_json(job.output) for job in jobs]
            runs += [done | {"side": mode, "seconds": seconds / len(jobs)} for done in results]
    rounds = pd.DataFrame(runs).groupby(["side", "seed"])
    seconds, aucs, steps = rounds.seconds.sum(), rounds.auc.mean(), rounds.steps.sum()
    assert steps.groupby("seed").nunique().max() == 1, "The sides trained for different lengths."

    print(
        f"  {options.student} at {options.size} px on {results[0]['device']} in "
        f"{results[0]['precision']}, {'without' if bare else 'through'} Snakemake. A round: "
        f"{len(jobs)} cells, {steps.iloc[0]:,} steps, {results[0]['n_test']:,} test images."
    )
    for mode, other in product(modes, ("plain", "tuned")):
        show_ratio(f"Against {other}" + f", with cuda={mode}" * gpu, seconds[other], seconds[mode])
    for side in ("plain", "tuned", *modes):
        name = side if side not in modes else "goldcross" + f" with cuda={side}" * gpu
        show(f"Time, {name}", seconds[side], "s", 0)
        show(f"Mean AUC, {name}", aucs[side], digits=3)


def _through_workflow(jobs, mode):
    shutil.rmtree("results/study/cells", ignore_errors=True)
    return workflow(*(job.output for job in jobs), "--config", f"cuda={mode}")


def _side_by_side(jobs, mode):
    at_once, start = min(CORES, len(jobs)), time.perf_counter()
    commands = [bare_command(job, CORES // at_once, mode) for job in jobs]
    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(lambda command: timed(*command), commands))
    return time.perf_counter() - start


def _prepare_jobs(options, size, training, bare):
    """A cell for each gold count, with and without weak labels, and with a seed for each round."""
    sample = {"train": size["weak"] + 2 * max(size["gold"]), "validation": 0, "test": size["test"]}
    images = options.images or write_arrays_of_images(
        "images.npz", sample["train"], sample["test"], options.size
    )
    source = Source(images, "resources")
    settings = LabelSettings(columns=ColumnNames(group=[]), sample=SampleSizes(**sample))
    dataset = take_in(settings, source).dataset
    scores = noisy_scores(dataset.targets)
    if not bare:
        pd.DataFrame(scores, dataset.image, dataset.classes).to_csv("s.csv", index_label="image")
        data = {"images": str(images), "size": options.size, "sample": sample, "augment": _AUGMENT}
        data["labelers"] = {"noisy": {"scores": "s.csv", "threshold": "top"}}
        axes = {"gold": size["gold"], "weak": [0, size["weak"]], "seeds": options.rounds}
        write_study(data, axes | {"student": options.student}, training)
        return planned_jobs()

    files = {"labels": "labels.npz", "pixels": "pixels.npy"}
    dataset.save(files["labels"])
    write_pixels(source, dataset, files["pixels"], size=options.size, workers=CORES)
    answers = metrics.top_class(scores)
    write_arrays("weak.npz", targets=answers, keep=np.ones_like(answers), mixing=())
    if not options.student.endswith(".untrained"):
        files["weights"] = str(options.weights or "weights")
        if not Path(files["weights"]).exists():
            fetch_student(options.student, None, files["weights"])
    recipe = choose_recipe("fair", options.student, _AUGMENT, training)
    jobs = []
    for n_weak, n_gold, seed in product((size["weak"], 0), size["gold"], range(options.rounds)):
        cell = merge_cell(options.student, n_gold, n_weak, seed)
        spec = json.dumps(plain({"cell": cell, "recipe": recipe}))
        jobs.append(CellJob(spec, f"cells/{len(jobs)}/metrics.json", weak="weak.npz", **files))
    return jobs
