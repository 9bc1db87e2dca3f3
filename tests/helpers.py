"""Small data sets, studies and models. Training tests use this too, so it imports little."""

import json
import os
import shutil
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from goldcross.base.files import read_arrays, read_json
from goldcross.data.dataset import Dataset

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared" / "data"
needs_samples = pytest.mark.skipif(not SHARED.exists(), reason="needs ../shared/data")
STUDENT = "test_resnet.untrained"

STUDY = f"""\
datasets:
  spots:
    images: photos
    labels: gold.csv
    size: 16
    split: {{test: 0.4}}
    labelers:
      vlm:
        model: ./clip
        prompts: {{benign: a dark spot, malignant: a bright spot}}
      vendor:
        scores: scores.csv
experiments:
  main:
    student: {STUDENT}
    labeler: vendor
    gold: [4, 12]
    weak: [0, 30]
    seeds: 2
  zero_shot:
    student: {STUDENT}
    labeler: vlm
    gold: 4
    weak: 30
    seeds: 1
training: {{max_epochs: 2, min_steps: 10}}
"""

# Four cells that take long enough to be interrupted, and no model to run.
SMALL_STUDY = f"""\
datasets:
  spots:
    images: photos
    labels: gold.csv
    size: 16
    split: {{test: 0.4}}
    labelers: {{vendor: {{scores: scores.csv, threshold: 0.105}}}}
experiments:
  main: {{student: {STUDENT}, gold: 8, weak: [0, 30], seeds: 2}}
training: {{min_steps: 150}}
"""
# To add to that study: frozen cells, one of whose methods needs scikit-learn.
FROZEN_EXPERIMENT = f"""\
  cold: {{dataset: spots, student: {STUDENT}, recipe: frozen, method: clean, gold: 8, weak: 30}}
training:"""


def picture(rng, brightness=0, size=16):
    return (rng.integers(0, 160, (size, size, 3)) + brightness).astype(np.uint8)


def save_picture(path, pixels):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(pixels).save(path)


def write_project(folder, labelled=160, unlabelled=20):
    """Malignant spots are brighter. The vendor's scores are noisy, and not probabilities."""
    rng = np.random.default_rng(0)
    gold, scores = ["file,diagnosis"], ["image,malignant"]
    for number in range(labelled + unlabelled):
        name, malignant = f"secret{number:03}", number % 2
        save_picture(folder / "photos" / f"{name}.png", picture(rng, 8 * malignant))
        scores.append(f"{name},{0.1 + 0.01 * (malignant + rng.normal()):.5f}")
        if number < labelled:
            gold.append(f"{name}.png,{['benign', 'malignant'][malignant]}")
    (folder / "gold.csv").write_text("\n".join(gold) + "\n")
    (folder / "scores.csv").write_text("\n".join(scores) + "\n")
    (folder / "tiny.yaml").write_text(STUDY)
    (folder / "small.yaml").write_text(SMALL_STUDY)


def write_embeddings(folder):
    """Write colours.npz, with each photo's mean colour. As an encoder, it needs no torch."""
    paths = sorted((folder / "photos").iterdir())
    colours = [np.mean(Image.open(path), axis=(0, 1)) for path in paths]
    np.savez(folder / "colours.npz", image=[path.name for path in paths], embedding=colours)


def write_clip(folder, text=None):
    """A random open_clip model, in the layout of a Hub repository."""
    import open_clip
    import torch
    from safetensors.torch import save_model

    vision = {"image_size": 16, "patch_size": 8, "width": 16, "head_width": 8, "layers": 1}
    text = text or {"context_length": 16, "width": 16, "heads": 2, "layers": 1}
    config = {"model_cfg": {"embed_dim": 8, "vision_cfg": vision, "text_cfg": text}}
    folder.mkdir(exist_ok=True)
    (folder / "open_clip_config.json").write_text(json.dumps(config))
    torch.manual_seed(0)
    model = open_clip.create_model(f"local-dir:{folder}", pretrained_text=False)
    save_model(model, str(folder / "open_clip_model.safetensors"))
    return model.eval()


def copy_checkout(folder):
    shutil.copy(ROOT / "Snakefile", folder)
    for name in ("config", "envs", "profiles", "rules", "scripts", "src", "workflow"):
        shutil.copytree(ROOT / name, folder / name, ignore=shutil.ignore_patterns("__pycache__"))


def start(*command, **options):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(command, env=os.environ | {"PATH": path}, **pipes | options)


def launch(*command, check=True, **options):
    process = start(*command, **options)
    done = subprocess.CompletedProcess(command, 0, *process.communicate())
    done.returncode = process.returncode
    assert not check or done.returncode == 0, done.stdout + done.stderr
    return done


def wait_for(condition, process=None, seconds=600):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert not process or process.poll() is None, "The run ended first."
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def result_tables(results):
    """The text of every table, without the time and memory, which differ from run to run."""
    import pandas as pd

    tables = {path.name: path.read_text() for path in Path(results, "tables").glob("[!.]*")}
    cells = pd.read_csv(Path(results, "tables/cells.csv"))
    return tables | {"cells.csv": cells.drop(columns=["seconds", "peak_memory_mb"]).to_csv()}


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def make_dataset(targets, split="train", labelled=True, classes=None, task=None):
    targets = np.asarray(targets)
    if targets.ndim == 1:
        targets = np.eye(targets.max() + 1, dtype=bool)[targets]
    count, width = targets.shape
    names = np.array([f"{number}.png" for number in range(count)])
    return Dataset(
        image=names,
        digest=np.sort(np.random.default_rng(0).integers(2**64, size=count, dtype=np.uint64)),
        split=np.broadcast_to(split, count),
        group=names,
        labelled=np.broadcast_to(labelled, count),
        targets=targets.astype(bool),
        classes=classes or [f"c{number}" for number in range(width)],
        task=task or ("binary" if width == 2 else "multi-class"),
        split_given=False,
        notes=[],
    )


def learnable(count=300, size=16):
    """A data set and its pixels, where class 1 is brighter."""
    rng = np.random.default_rng(0)
    labels = rng.integers(2, size=count)
    split = np.resize(["train", "train", "train", "test", "validation"], count)
    return make_dataset(labels, split), np.stack([picture(rng, 20 * y, size) for y in labels])


def plan_study(study, **config):
    """The plan of a study. `all_goals` and `check_students` go to `make_plan`."""
    # The GPU tests never call this, so test_versions.py should not count it among their imports.
    planning = import_module("goldcross.runs.planning")
    options = {key: config.pop(key) for key in ("all_goals", "check_students") if key in config}
    return planning.make_plan(
        planning.read_config({"study": study} | config, ROOT), ROOT, **options
    )


def train_cell(
    folder,
    dataset,
    pixels,
    *,
    weak=None,
    mixing=(),
    recipe="fair",
    overrides=None,
    gpu_mb=0,
    checkpoint_minutes=float("inf"),
    first_stages=None,
    **cell,
):
    """Run a cell, and return its metrics and its logits."""
    from goldcross.base.hardware import claim_hardware
    from goldcross.core.training_sets import WeakLabels
    from goldcross.training.cell import run_cell
    from goldcross.training.cell_files import save_cell
    from goldcross.training.checkpoints import Checkpoints
    from goldcross.training.recipes import choose_recipe
    from goldcross.training.settings import Cell
    from goldcross.training.trainer import FirstStageCache, Trainer

    usual = {"student": STUDENT, "n_gold": 20, "n_weak": 0, "seed": 0, "draw": "random"}
    usual |= {"dataset": "d", "method": "merge", "recipe": recipe}
    cell = Cell(**dict.fromkeys(("labeler", "filter", "projection", "control")) | usual | cell)
    overrides = {"min_steps": 20, "max_epochs": 2} | (overrides or {})
    chosen = choose_recipe(recipe, cell.student, ["hflip", "turn", "shift"], overrides)
    trainer = Trainer(
        dataset,
        pixels,
        chosen,
        claim_hardware(1, gpu_mb=gpu_mb),
        Checkpoints(folder / "checkpoint.safetensors", checkpoint_minutes),
        FirstStageCache(first_stages, repr(chosen)) if first_stages else None,
    )
    labels = None if weak is None else WeakLabels(weak, np.ones_like(weak), np.asarray(mixing))
    save_cell(cell, run_cell(cell, trainer, labels), trainer, folder / "metrics.json")
    return read_json(folder / "metrics.json"), read_arrays(folder / "predictions.npz")["logits"]
