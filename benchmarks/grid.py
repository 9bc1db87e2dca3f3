"""A grid of cells, beside plain and tuned PyTorch on the same images, labels, steps and cores.

All sides start from decoded pixels and end with scored cells. Without Snakemake, as on a bare GPU
image, goldcross's cells are started side by side as the workflow would start them.
"""

import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from importlib.util import find_spec
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import torch
from cells import alone, baseline, planned_cells
from standins import noisy_scores, write_arrays_of_images, write_study
from timing import CORES, python, show, show_ratio, timed, workflow

from goldcross.base.files import read_json, write_arrays
from goldcross.core import metrics
from goldcross.data.intake import take_in
from goldcross.data.pixels import write_pixels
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
    cells = _cells(options, size, training, bare)
    modes = options.cuda if gpu else ["eager"]
    python("-c", "import sklearn.metrics, timm")  # No side should pay for a cold disk cache.

    runs = []
    for seed in range(options.rounds):
        own = [cell for cell in cells if cell["spec"]["cell"]["seed"] == seed]
        for side, flags in {"plain": [], "tuned": ["--tuned"]}.items():
            runs += [baseline(cell, *flags) | {"side": side, "seed": seed} for cell in own]
        for mode in modes:
            seconds = _side_by_side(own, mode) if bare else _through_workflow(own, mode)
            results = [read_json(cell["output"]) for cell in own]
            runs += [done | {"side": mode, "seconds": seconds / len(own)} for done in results]
    rounds = pd.DataFrame(runs).groupby(["side", "seed"])
    seconds, aucs, steps = rounds.seconds.sum(), rounds.auc.mean(), rounds.steps.sum()
    assert steps.groupby("seed").nunique().max() == 1, "The sides trained for different lengths."

    print(
        f"  {options.student} at {options.size} px on {results[0]['device']} in "
        f"{results[0]['precision']}, {'without' if bare else 'through'} Snakemake. A round: "
        f"{len(own)} cells, {steps.iloc[0]:,} steps, {results[0]['n_test']:,} test images."
    )
    for mode, rival in product(modes, ("plain", "tuned")):
        show_ratio(f"Against {rival}" + f", with cuda={mode}" * gpu, seconds[rival], seconds[mode])
    for side in ("plain", "tuned", *modes):
        name = side if side not in modes else "goldcross" + f" with cuda={side}" * gpu
        show(f"Time, {name}", seconds[side], "s", 0)
        show(f"Mean AUC, {name}", aucs[side], digits=3)


def _through_workflow(cells, mode):
    shutil.rmtree("results/study/cells", ignore_errors=True)
    return workflow(*(cell["output"] for cell in cells), "--config", f"cuda={mode}")


def _side_by_side(cells, mode):
    at_once, start = min(CORES, len(cells)), time.perf_counter()
    commands = [alone(cell, threads=CORES // at_once, cuda=mode) for cell in cells]
    with ThreadPoolExecutor(at_once) as pool:
        list(pool.map(lambda command: timed(*command), commands))
    return time.perf_counter() - start


def _cells(options, size, training, bare):
    """Each gold count with and without weak labels, for as many seeds as there are rounds."""
    sample = {"train": size["weak"] + 2 * max(size["gold"]), "validation": 0, "test": size["test"]}
    images = options.images or write_arrays_of_images(
        "images.npz", sample["train"], sample["test"], options.size
    )
    source = Source(images, "resources")
    settings = {"classes": [], "task": None, "split": {}, "sample": sample}
    dataset = take_in(settings | {"columns": {"group": []}}, source).dataset
    scores = noisy_scores(dataset.targets)
    if not bare:
        pd.DataFrame(scores, dataset.image, dataset.classes).to_csv("s.csv", index_label="image")
        data = {"images": str(images), "size": options.size, "sample": sample, "augment": _AUGMENT}
        data["labelers"] = {"noisy": {"scores": "s.csv", "threshold": "top"}}
        axes = {"gold": size["gold"], "weak": [0, size["weak"]], "seeds": options.rounds}
        write_study(data, axes | {"student": options.student}, training)
        return planned_cells()

    files = {"labels": "labels.npz", "pixels": "pixels.npy"}
    dataset.save(files["labels"])
    write_pixels(source, *files.values(), size=options.size, workers=CORES)
    said = metrics.top_class(scores)
    write_arrays("weak.npz", targets=said, keep=np.ones_like(said), mixing=())
    if not options.student.endswith(".untrained"):
        files["weights"] = str(options.weights or "weights")
        if not Path(files["weights"]).exists():
            fetch_student(options.student, None, files["weights"])
    recipe = asdict(choose_recipe("fair", options.student, _AUGMENT, training))
    cells = []
    for n_weak, n_gold, seed in product((size["weak"], 0), size["gold"], range(options.rounds)):
        cell = {"n_gold": n_gold, "n_weak": n_weak, "seed": seed, "draw": "stratified"}
        spec = {"cell": cell | {"student": options.student, "method": "merge"}, "recipe": recipe}
        own = {"spec": spec, "output": f"cells/{len(cells)}/metrics.json", "weak": "weak.npz"}
        cells.append(files | own)
    return cells
