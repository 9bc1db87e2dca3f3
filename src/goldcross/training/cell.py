"""One cell: draw, train, predict, score and record."""

import hashlib
import math
import platform
import resource
import sys
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch

from goldcross import metrics
from goldcross.data.dataset import Dataset
from goldcross.data.draw import draw_cell, validation_images
from goldcross.errors import StudyError
from goldcross.files import (
    Location,
    Settings,
    fingerprint,
    map_array,
    read_arrays,
    write_arrays,
    write_json,
)
from goldcross.hardware import Hardware, claim_hardware
from goldcross.jobs import log
from goldcross.training.batches import Images
from goldcross.training.checkpoints import Checkpoints
from goldcross.training.loop import Examples, predict, train
from goldcross.training.recipes import Recipe
from goldcross.training.students import Student

FORMAT = 1


def run_cell(
    spec: Settings,
    output: Location,
    *,
    labels: Location,
    pixels: Location,
    weak: Location | None = None,
    weights: Location | None = None,
    threads: int = 1,
    gpu_mb: int = 0,
    checkpoint_minutes: float = math.inf,
    title: str = "Training",
) -> None:
    """Write the cell's metrics to `output`, and its test predictions and checkpoint beside it."""
    cell, recipe = spec["cell"], Recipe(**spec["recipe"])
    dataset, array = Dataset.load(labels), map_array(pixels)
    hardware = claim_hardware(threads, gpu_mb=gpu_mb)
    checkpoint = Path(output).with_name(f"checkpoint-{fingerprint(spec)}.safetensors")
    checkpoints = Checkpoints(checkpoint, checkpoint_minutes)

    def images(chosen: np.ndarray) -> Images:
        return Images(array, dataset.row[chosen], hardware.device)

    chosen, targets, loss_weights, counts = training_set(dataset, array, cell, weak)
    if not len(chosen):
        raise StudyError(f"{title}: the filter leaves no image. Loosen it, or raise `weak`.")
    seed = int(fingerprint("student", cell["seed"]), 16)
    torch.manual_seed(seed)
    student = Student(cell["student"], array.shape[1], len(dataset.classes), weights)
    student.to(hardware.device)

    validate, held_out = None, validation_images(dataset) if recipe.patience else np.empty(0, int)
    if recipe.patience:
        validation = images(held_out)

        def validate() -> float:
            logits = predict(student, validation, hardware)
            return metrics.macro_auc(dataset.targets[held_out], logits)

    examples = Examples(images(chosen), targets, loss_weights)
    steps = train(
        student,
        examples,
        recipe,
        hardware,
        seed=seed,
        validate=validate,
        checkpoints=checkpoints,
        title=title,
    )
    test = dataset.labelled_in("test")
    logits = predict(student, images(test), hardware)

    Path(output).unlink(missing_ok=True)  # Earlier metrics must never meet these predictions.
    write_arrays(
        Path(output).with_name("predictions.npz"),
        format=FORMAT,
        image=dataset.image[test],
        classes=dataset.classes,
        targets=dataset.targets[test],
        logits=logits,
    )
    scores = _scores(dataset, test, logits)
    counts |= {"n_validation_used": len(held_out), "n_test": len(test), "steps": steps}
    run = _provenance(student, weights, hardware)
    run |= {"seconds": round(checkpoints.seconds, 2), "finished_at": round(time.time(), 2)}
    write_json(output, {"format": FORMAT, **cell, **scores, **counts, **run, "spec": spec})
    for checkpoint in Path(output).parent.glob("checkpoint-*"):
        checkpoint.unlink()
    log.info("%s: AUC %.3f after %d steps", title, scores["auc"], steps)


def training_set(
    dataset: Dataset, pixels: np.ndarray, cell: Settings, weak_file: Location | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray, Settings]:
    """The method `merge`: images, targets and loss weights of gold and weak in one pool; counts."""
    gold, weak = draw_cell(dataset, cell["n_gold"], cell["n_weak"], cell["seed"], cell["draw"])
    counts = {
        "n_gold": len(gold),
        "n_weak": len(dataset.pool) if cell["n_weak"] == "all" else cell["n_weak"],
    }
    targets, keep = np.zeros_like(dataset.targets), np.zeros_like(dataset.targets)
    if weak_file:
        weak_labels = read_arrays(weak_file)
        targets[weak], keep[weak] = weak_labels["targets"][weak], weak_labels["keep"][weak]
    targets[gold], keep[gold] = dataset.targets[gold], True

    # Splits compare files. One picture saved in two ways is caught here, by its pixels.
    chosen = np.flatnonzero(keep.any(axis=1))
    copies = _copies_of_test_images(dataset, pixels, chosen)
    if not dataset.split_given:
        chosen = chosen[~copies]
    n_gold_used = int(np.isin(chosen, gold).sum())
    counts |= {
        "n_gold_used": n_gold_used,
        "n_weak_used": len(chosen) - n_gold_used,
        "n_test_copies": int(copies.sum()),
    }
    return chosen, targets[chosen], keep[chosen], counts


def _copies_of_test_images(dataset: Dataset, pixels: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    def hashes(images: np.ndarray) -> list[bytes]:
        return [hashlib.sha256(pixels[row]).digest() for row in dataset.row[images]]

    test = set(hashes(dataset.labelled_in("test")))
    return np.array([picture in test for picture in hashes(chosen)], dtype=bool)


def _scores(dataset: Dataset, test: np.ndarray, logits: np.ndarray) -> Settings:
    targets, exclusive = dataset.targets[test], dataset.exclusive
    aucs = metrics.class_aucs(targets, logits)
    predicted = metrics.top_class(logits) if exclusive else logits > 0
    return {
        "auc": float(np.mean(list(aucs.values()))),
        "class_auc": {dataset.classes[column]: auc for column, auc in aucs.items()},
        "accuracy": metrics.accuracy(targets, predicted, exclusive=exclusive),
        "calibration_error": metrics.calibration_error(targets, logits, exclusive=exclusive),
    }


def _provenance(student: Student, weights: Location | None, hardware: Hardware) -> Settings:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    on_gpu = hardware.device.type == "cuda"
    libraries = {name: version(name) for name in ("torch", "timm", "numpy")}
    return {
        "start_weights": (Path(weights) / "revision.txt").read_text() if weights else "random",
        "trained_weights": fingerprint(*(t.cpu().numpy() for t in student.state_dict().values())),
        "versions": {"python": platform.python_version(), **libraries},
        "device": hardware.name,
        "precision": "bf16" if hardware.bf16 else "fp32",
        "threads": torch.get_num_threads(),
        "peak_memory_mb": peak >> (20 if sys.platform == "darwin" else 10),
        "peak_gpu_memory_mb": torch.cuda.max_memory_allocated() >> 20 if on_gpu else None,
    }
