"""Measure the costs beyond training: start-up time, a cell's memory, and a large report."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
from cells import bare_command, planned_jobs
from standins import noisy_scores, write_arrays_of_images, write_study
from timing import CORES, GOLDCROSS, python, show, timed, with_memory, workflow

from goldcross.base.files import read_json, write_arrays, write_json
from goldcross.base.records import plain
from goldcross.core.metrics import macro_auc
from goldcross.data.dataset import Dataset

_TINY = "test_resnet.untrained"


def start_up(options):
    """Time cells that do almost nothing: one step on two images, and 100 predictions."""
    images = write_arrays_of_images("images.npz", 100, 100, 32)
    axes = {"student": "densenet121.tv_in1k", "gold": 2, "weak": 0, "seeds": 5}
    write_study({"images": images, "size": 32}, axes, {"min_steps": 1, "max_epochs": 1})
    outputs, extra = [job.output for job in planned_jobs()], []

    def in_turn(targets):
        shutil.rmtree("results/study/cells", ignore_errors=True)
        return timed(GOLDCROSS, "run", "study.yaml", *targets, "--cores", 1)

    for _ in range(options.rounds):
        each = (in_turn(outputs) - in_turn(outputs[:1])) / (len(outputs) - 1)
        extra.append(each - python("-c", "import torch, timm"))
    show("One more tiny cell, beyond importing torch and timm", extra, "s")
    show("goldcross --help", [timed(GOLDCROSS, "--help") for _ in range(9)], "s")


def memory(options):
    axes = {"student": "resnet18.untrained", "gold": 100, "weak": 0, "seeds": 1}
    for pool in (5000, 50_000):
        shutil.rmtree("results", ignore_errors=True)
        images = write_arrays_of_images("images.npz", pool, 200, 96)
        write_study({"images": images, "size": 96}, axes, {"min_steps": 2, "max_epochs": 1})
        (job,) = planned_jobs()
        peaks = [with_memory(*bare_command(job, CORES))[1] for _ in range(options.rounds)]
        show(f"A cell of 100 images, in a pool of {pool:,}", peaks, "MB", 0)


def report(options):
    """Time the report of a large grid. One cell is trained, and all get synthetic predictions."""
    images = write_arrays_of_images("images.npz", 6000, 32_768, 16)
    data = {"images": images, "size": 16}
    write_study(data, {"student": _TINY, "gold": 2, "weak": 0, "seeds": 1})
    dataset = Dataset.load(planned_jobs()[0].labels)
    scores = pd.DataFrame(noisy_scores(dataset.targets), dataset.image, dataset.classes)
    scores.to_csv("scores.csv", index_label="image")
    data["labelers"] = {
        name: {"scores": "scores.csv", "threshold": "top"} for name in "abcdefghijk"
    }
    axes = {"gold": [10, 20, 50, 100, 200, 500, 1000, 2000, 3000, 5000], "weak": [0, 100, 300, 900]}
    axes |= {"student": _TINY, "labeler": list(data["labelers"]), "seeds": 3}
    write_study(data, axes, {"min_steps": 1, "max_epochs": 1})
    jobs = planned_jobs()
    workflow(jobs[0].output)
    _write_synthetic_results(jobs, read_json(jobs[0].output), dataset)

    analysing, idle = [], []
    for _ in range(options.rounds):
        shutil.rmtree("results/study/tables", ignore_errors=True)
        analysing.append(with_memory(GOLDCROSS, "run", "study.yaml", "--cores", CORES))
        idle.append(workflow())
    seconds, megabytes = zip(*analysing, strict=True)
    show(f"Analysis and report, {len(jobs):,} cells x 32,768 predictions", seconds, "s", 0)
    show("Their peak private memory", megabytes, "MB", 0)
    show("A run with nothing to do", idle, "s", 1)


def _write_synthetic_results(jobs, template, dataset):
    rng, test = np.random.default_rng(0), dataset.labelled_in("test")
    targets = dataset.targets[test]
    for job in jobs:
        cell = job.cell
        # The classes separate better with more gold labels. Weak labels pull toward a fixed level.
        separation = np.log10(cell.n_gold) / 2
        separation = (separation + 1.1) / 2 if cell.n_weak else separation
        logits = rng.normal((separation + rng.normal(0, 0.05)) * targets).astype(np.float32)
        write_arrays(Path(job.output).with_name("predictions.npz"), logits=logits)
        scores = {"auc": macro_auc(targets, logits), "n_weak_used": cell.n_weak}
        write_json(job.output, template | plain(cell) | scores | {"spec": json.loads(job.spec)})
