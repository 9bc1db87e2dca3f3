"""Find the cells of a study, and run a cell with goldcross or with a baseline."""

import json
import sys
from dataclasses import asdict, dataclass
from pathlib import Path

from timing import BASELINES, CORES, python, workflow

from goldcross.base.files import read_arrays, read_json, write_json
from goldcross.core.training_sets import WeakLabels, training_sets
from goldcross.data.dataset import Dataset
from goldcross.data.draw import draw_cell
from goldcross.training.settings import Cell, Recipe

# Where the workflow keeps each input of a cell.
_PATHS = {
    "labels": "results/study/work/{rule}/{key}.npz",
    "weak": "results/study/work/{rule}/{key}.npz",
    "pixels": "{resources}/pixels/{key}.npy",
    "weights": "{resources}/students/{key}",
}


@dataclass(frozen=True)
class CellJob:
    """A cell's settings, with the paths of the files that it writes and reads."""

    spec: str  # JSON that holds at least the `cell` and its `recipe`.
    output: str
    labels: str
    pixels: str
    weak: str | None = None
    weights: str | None = None

    @property
    def cell(self):
        return Cell(**json.loads(self.spec)["cell"])

    @property
    def recipe(self):
        return Recipe(**json.loads(self.spec)["recipe"])


def read_weak_labels(path):
    """The labels in a file of the rule `weak_labels`, or None if there is no path."""
    return WeakLabels.of(read_arrays(path)) if path else None


def merge_cell(student, n_gold, n_weak, seed):
    """A cell that belongs to no study, with the method `merge` and the recipe `fair`."""
    unused = dict.fromkeys(("labeler", "filter", "projection", "control"))
    usual = {"dataset": "data", "method": "merge", "recipe": "fair", "draw": "stratified"}
    return Cell(student=student, n_gold=n_gold, n_weak=n_weak, seed=seed, **usual, **unused)


def planned_jobs(resources="resources"):
    """Have the workflow make the inputs of the cells of study.yaml, and return those cells."""
    config = "--config", f"resources={resources}"
    # Snakemake stalls if one of the rules after --until waits for another, so this takes two runs.
    for rules in (["check"], ["pixels", "weak_labels", "fetch_student"]):
        workflow("--until", *rules, *config)
    jobs = []
    # The plan is read as plain JSON, because `grid` imports this module where pydantic is absent.
    for key, job in read_json("results/study/work/plan.json")["jobs"]["train"].items():
        inputs = {
            name: _PATHS[name].format(**source, resources=resources)
            for name, source in job["inputs"].items()
            if name in _PATHS
        }
        jobs.append(CellJob(job["spec"], f"results/study/cells/{key}/metrics.json", **inputs))
    return jobs


def bare_command(job, threads, cuda="eager"):
    """The command that trains a cell with goldcross, without Snakemake."""
    script = Path(__file__).with_name("train_cell.py")
    return sys.executable, script, json.dumps(asdict(job)), threads, cuda


def baseline(job, *flags):
    """The seconds, AUC and steps of plain PyTorch on the cell's own images, labels and recipe."""
    cell, dataset = job.cell, Dataset.load(job.labels)
    gold, weak = draw_cell(dataset, cell.n_gold, cell.n_weak, cell.seed, cell.draw)
    (train,) = training_sets(dataset.targets, gold, weak, read_weak_labels(job.weak))
    test = dataset.labelled_in("test")
    settings = {
        "student": cell.student,
        "seed": cell.seed,
        "train": [dataset.row[train.images].tolist(), train.targets.tolist()],
        "test": [dataset.row[test].tolist(), dataset.targets[test].tolist()],
        "recipe": asdict(job.recipe),
        "pixels": job.pixels,
        "weights": job.weights,
        "threads": CORES,
    }
    write_json("job.json", settings)
    seconds = python(BASELINES / "train.py", "job.json", *flags)
    return read_json("baseline.json") | {"seconds": seconds}
