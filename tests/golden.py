"""Compute the golden outputs, and record them with the code's hashes. `make versions` runs this.

The golden outputs are those of a tiny study, whose jobs cover every stage and method that has a
`VERSION`. A job's output may move only if its stage or method has a new version, or its input
has moved. After an edit to the study below, delete golden.json to record it afresh.
"""

import json
import logging
import os
import sys
import tempfile
from collections import Counter
from contextlib import chdir
from dataclasses import astuple, replace
from importlib import import_module
from pathlib import Path
from typing import get_type_hints
from unittest.mock import patch

import numpy as np
from helpers import STUDENT, edit, picture, plan_study, save_picture, write_clip
from pydantic import TypeAdapter

from goldcross.base.files import read_arrays, read_json
from goldcross.base.fingerprints import fingerprint
from goldcross.data.dataset import Dataset
from goldcross.jobs.config import Config
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.jobs.versions import METHOD_PREFIX, RECORD_FILE, current_code
from goldcross.model.head_result import HeadResult

GOLDEN_FILE = Path(__file__).with_name("golden.json")
# Both absolute and relative. In float32, CPUs differ by far less.
TOLERANCE = 1e-3
PROJECTIONS = 6
OUTPUT_NAMES = {
    "images": "index.json",
    "pixels": "pixels.npy",
    "train": "metrics.json",
    "frozen": "metrics.json",
    "fit_train": "trained",
}

# The recipes' own values reach a cell through its spec, so the study sets all of them.
STUDY = """\
datasets:
  spots:
    images: photos
    labels: gold.csv
    size: 16
    augment: [hflip, vflip, turn, shift]
    split: {{test: 0.35, validation: 0.1}}
    encoders: ./clip
    labelers:
      vlm: {{model: ./clip, prompts: {{benign: a dark spot, malignant: a bright spot}}}}
      vendor: {{scores: scores.csv}}
      both: {{combine: [vlm, vendor]}}
  deep: {{images: deep, size: 16, split: {{test: 0.6, validation: 0}}, encoders: ./clip}}
experiments:
  filters:
    <<: &small {{dataset: spots, student: {student}, gold: 12, weak: 30, seeds: 1}}
    labeler: vendor
    filter: [confident, 0.5]
  ensemble: {{<<: *small, labeler: both, filter: agree}}
  controls: {{<<: *small, labeler: vendor, control: [random, classwise]}}
  paper: {{<<: *small, weak: 0, recipe: paper, draw: random}}
  deep: {{<<: *small, dataset: deep, weak: 0}}
  methods: {{<<: *small, labeler: vendor, method: {methods}}}
decision: {{method: [merge, soft]}}
training:
  learning_rate: 0.003
  weight_decay: 0.01
  batch_size: 16
  max_epochs: 2
  min_steps: 6
  patience: 1
"""

# Setting images aside changes every draw, so graded labelers have a study of their own.
FROZEN_STUDY = """\
datasets:
  graded:
    images: photos
    labels: gold.csv
    size: 16
    split: {{test: 0.35, validation: 0}}
    encoders: ./clip
graded:
  set_aside: 0.4
  encoder: test_efficientnet.untrained
  labelers: {{few: {{labels: 6}}, biased: {{resolution: 4, grey: true, subset: 0.8, odds: 2}}}}
experiments:
  main:
    <<: &small {{student: {student}, recipe: frozen, gold: 8, weak: 20, seeds: 1}}
    control: [none, classwise]
  methods: {{<<: *small, labeler: few, method: [balanced, finetune, forward]}}
  picks: {{<<: *small, weak: 0, draw: active}}
training: {{penalty: 1}}
"""


def write_study(methods):
    """The images are not compressed, because a new zlib would change their hashes and the split."""
    rng = np.random.default_rng(0)
    gold, scores = ["file,diagnosis"], ["image,malignant"]
    for number in range(110):
        name, malignant = f"spot{number:03}.bmp", number % 2
        save_picture(Path("photos", name), picture(rng, 30 * malignant, size=20))
        scores.append(f"{name},{1 / (1 + np.exp(1 - 2 * malignant - rng.normal())):.4f}")
        gold.append(f"{name},{['benign', 'malignant'][malignant]}")
    for number in range(75):
        pixels = rng.integers(0, 2000, (12, 12)) + 500 * (number % 3)
        save_picture(Path("deep", "abc"[number % 3], f"{number}.tif"), pixels.astype(np.uint16))
    Path("gold.csv").write_text("\n".join(gold) + "\n")
    Path("scores.csv").write_text("\n".join(scores) + "\n")
    Path("golden.yaml").write_text(STUDY.format(student=STUDENT, methods=methods))
    Path("frozen.yaml").write_text(FROZEN_STUDY.format(student=STUDENT))
    write_clip(Path("clip"))


class GoldenRun:
    """Runs jobs in this process, each after those whose outputs it reads."""

    def __init__(self, jobs, versions):
        self.jobs, self.versions = jobs, versions
        self.paths, self.names, self.counts, self.outputs = {}, {}, Counter(), {}

    def make(self, source, purpose):
        """The path of an input. A job is named after the `purpose` that first needs it."""
        if isinstance(source, list):
            return [self.make(item, purpose) for item in source]
        if isinstance(source, str):
            return Path(source)
        if source not in self.paths:
            self.run(source, purpose)
        return self.paths[source]

    def run(self, output, purpose):
        stage, planned = output.rule, self.jobs[output.rule][output.key]
        module = import_module(f"goldcross.stages.{stage}")
        read = {n: own for n, own in planned.inputs.items() if n in get_type_hints(module.run)}
        inputs = {name: self.make(source, purpose) for name, source in read.items()}
        path = Path("outputs", stage, output.key, OUTPUT_NAMES.get(stage, "arrays.npz"))
        path.parent.mkdir(parents=True)
        job = Job(output.key, planned.spec, [path], {}, Config("golden.yaml"))
        module.run(job, TypeAdapter(module.Spec).validate_json(planned.spec), **inputs)

        self.counts[name := f"{stage}, for {purpose}"] += 1
        name += f" ({self.counts[name]})" if self.counts[name] > 1 else ""
        self.paths[output], self.names[output] = path, name
        upstream = replace(planned, inputs=read).upstream()
        code = [stage, *methods_in(json.loads(planned.spec))]
        self.outputs[name] = {
            "versions": {own: self.versions.get(own) for own in code},
            "inputs": sorted({self.names[own] for own in upstream}),
            **summary(result_arrays(stage, path)),
        }


def methods_in(spec):
    names = [spec.get("cell", spec).get("method"), *spec.get("methods", ())]
    return [METHOD_PREFIX + name for name in names if name]


def result_arrays(stage, path):
    """What decides later results. Notes, times and library versions are left out."""
    match stage:
        case "images":
            return {"index": np.array(fingerprint(read_json(path)))}
        case "labels" | "look_alikes" | "picks":
            return {"dataset": np.array(Dataset.load(path).fingerprint)}
        case "pixels":
            return {"pixels": np.load(path)}
        case "train" | "frozen":
            return read_arrays(path.with_name("predictions.npz"))
        case "fit_train":
            return read_arrays(path / "predictions.npz")
        case "head":
            # Its weights depend on the rounding of small eigenvalues, and its predictions do not.
            result = HeadResult.load(path)
            aucs = [result.scores.auc, *(auc for _, auc in result.forecast)]
            numbers = [result.trust, result.head.unusual_above, *np.ravel([*map(astuple, aucs)])]
            return {"probabilities": result.probabilities, "numbers": np.array(numbers)}
    return read_arrays(path)


def summary(arrays):
    """A hash of what must be equal, and a few fixed projections of each array of floats."""
    exact, numbers = [], []
    for name, array in sorted(arrays.items()):
        is_float = array.dtype.kind == "f"
        exact.append([name, array.shape, None if is_float else array.tolist()])
        if is_float and array.size:
            angles = np.outer(np.arange(1, PROJECTIONS + 1), np.arange(1, array.size + 1) ** 2)
            numbers += (np.cos(angles) @ np.nan_to_num(array.ravel()) / array.size**0.5).tolist()
    return {"exact": fingerprint(exact), "numbers": [round(own, 6) for own in numbers]}


def code_record():
    """What versions.json should hold."""
    code = sorted(current_code().items())
    return {name: {"version": own.version, "hash": own.hash} for name, own in code if own.version}


def golden_outputs(only=""):
    """Each job's summary, in the order that they ran. `only` is a part of a purpose's name."""
    versions = {name: own["version"] for name, own in code_record().items()}
    methods = [own.removeprefix(METHOD_PREFIX) for own in versions if own.startswith(METHOD_PREFIX)]
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        patch("goldcross.base.hardware._has_native_bf16", return_value=False),
        patch("goldcross.base.hardware._best_device", return_value="cpu"),
    ):
        write_study(methods)
        plan = plan_study("golden.yaml", all_goals=True, student=STUDENT)
        for goal in ("grid", "fit"):
            plan.require(goal)
        plan.save()
        fold = next(key for key in plan.jobs["fit_train"] if key.startswith("spots-0-"))
        head = next(key for key in plan.jobs["head"] if key.startswith("spots-"))
        targets = {"fit": Output("fit_train", fold), "the head": Output("head", head)}
        # Without methods to pick from, the head teaches the student.
        edit(Path("golden.yaml"), "decision: {method: [merge, soft]}\n", "")
        taught = plan_study("golden.yaml", all_goals=True, student=STUDENT).jobs["fit_teach"]
        plan.jobs["fit_teach"] = taught
        first = next(key for key in taught if key.startswith("spots-0-"))
        targets["a taught student"] = Output("fit_teach", first)
        targets |= {
            key.replace(f"/{STUDENT}", ""): Output("train", key) for key in plan.jobs["train"]
        }
        frozen = plan_study("frozen.yaml")
        frozen.save()
        for stage, jobs in frozen.jobs.items():
            plan.jobs[stage] = jobs | plan.jobs.get(stage, {})
        targets |= {key.replace(f"/{STUDENT}", ""): Output("frozen", key) for key in frozen.cells}
        run = GoldenRun(plan.jobs, versions)
        for purpose, output in targets.items():
            if only in purpose:
                run.make(output, purpose)
    return run.outputs


def has_moved(old, new):
    return old["exact"] != new["exact"] or not np.allclose(
        new["numbers"], old["numbers"], rtol=TOLERANCE, atol=TOLERANCE
    )


def moved_without_a_version(recorded, outputs):
    moved = [
        name for name in outputs if name in recorded and has_moved(recorded[name], outputs[name])
    ]
    return [
        name
        for name in moved
        if outputs[name]["versions"] == recorded[name]["versions"]
        and set(outputs[name]["inputs"]).isdisjoint(moved)
    ]


def record(outputs):
    """Write both files, or exit with the names of the outputs that forbid it."""
    recorded = read_json(GOLDEN_FILE) if GOLDEN_FILE.exists() else {}
    if moved := moved_without_a_version(recorded, outputs):
        sys.exit(
            "These golden outputs have moved, so nothing was recorded:\n  "
            + "\n  ".join(moved)
            + "\nIf that is intended, raise the VERSION of each one's stage, or of its method."
        )
    # An output that has not moved keeps its numbers, so that small drifts cannot add up.
    for name in recorded.keys() & outputs.keys():
        if not has_moved(recorded[name], outputs[name]):
            outputs[name] = outputs[name] | {"numbers": recorded[name]["numbers"]}
    lines = (f"{json.dumps(name)}: {json.dumps(own)}" for name, own in outputs.items())
    GOLDEN_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")
    RECORD_FILE.write_text(json.dumps(code_record(), indent=2) + "\n")


if __name__ == "__main__":
    os.environ["HF_HUB_OFFLINE"] = "1"
    logging.disable(logging.WARNING)  # The tiny labelers are poor, and the jobs say so.
    record(golden_outputs())
    print(f"Recorded {GOLDEN_FILE.name} and {RECORD_FILE.name}.")
