"""Cells as goldcross and the baselines run them. A cell is the arguments of `run_cell`."""

import json
import sys
from pathlib import Path

import numpy as np
from timing import BASELINES, CORES, python, workflow

from goldcross.base.files import read_arrays, read_json, write_json
from goldcross.core.training_sets import WeakLabels, lessons
from goldcross.data.dataset import Dataset
from goldcross.data.draw import draw_cell

_RUN_CELL = """
import json, sys
from goldcross.base.process import end_process, no_collecting
with no_collecting():
    from goldcross.training.cell import run_cell
run_cell(**json.loads(sys.argv[1]))
end_process(0)
"""
_PLACES = {
    "labels": "results/study/work/labels/{}.npz",
    "weak": "results/study/work/weak/{}.npz",
    "pixels": "{resources}/pixels/{}.npy",
    "weights": "{resources}/students/{}",
}


def planned_cells(resources="resources"):
    """Have the workflow make all that the cells of study.yaml read, and return them."""
    config = "--config", f"resources={resources}"
    # Snakemake stalls if one of the rules after --until waits for another.
    for rules in (["check"], ["pixels", "filter", "fetch_student"]):
        workflow("--until", *rules, *config)
    cells = []
    for key, job in read_json("results/study/work/plan.json")["jobs"]["train"].items():
        inputs = {
            name: _PLACES[name].format(source["key"], resources=resources)
            for name, source in job["inputs"].items()
            if name in _PLACES
        }
        output = f"results/study/cells/{key}/metrics.json"
        cells.append(inputs | {"spec": json.loads(job["spec"]), "output": output})
    return cells


def alone(cell, **options):
    """The command that trains a cell with no Snakemake."""
    return sys.executable, "-c", _RUN_CELL, json.dumps(cell | options)


def baseline(cell, *flags):
    """The seconds, AUC and steps of plain PyTorch on the cell's own images, labels and recipe."""
    own, dataset = cell["spec"]["cell"], Dataset.load(cell["labels"])
    gold, weak = draw_cell(dataset, own["n_gold"], own["n_weak"], own["seed"], own["draw"])
    labels = WeakLabels.of(read_arrays(cell["weak"])) if "weak" in cell else None
    (lesson,), test = (
        lessons("merge", dataset.targets, gold, weak, labels),
        dataset.labelled_in("test"),
    )
    job = {
        "train": [dataset.row[lesson.images].tolist(), np.asarray(lesson.targets).tolist()],
        "test": [dataset.row[test].tolist(), dataset.targets[test].tolist()],
        "recipe": cell["spec"]["recipe"],
        "pixels": cell["pixels"],
        "weights": cell.get("weights"),
    }
    write_json("job.json", own | job | {"threads": CORES})
    seconds = python(BASELINES / "train.py", "job.json", *flags)
    return read_json(Path("baseline.json")) | {"seconds": seconds}
