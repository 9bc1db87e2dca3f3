"""One cell: draw, train, predict, score and record."""

import math
import platform
import resource
import sys
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch

from goldcross.base.errors import StudyError
from goldcross.base.files import (
    Location,
    Settings,
    map_array,
    read_arrays,
    write_arrays,
    write_json,
)
from goldcross.base.fingerprints import fingerprint
from goldcross.base.hardware import Hardware, claim_hardware
from goldcross.base.logs import log
from goldcross.core import metrics
from goldcross.core.training_sets import WeakLabels, images_of, lessons, without
from goldcross.data.dataset import Dataset
from goldcross.data.draw import draw_cell
from goldcross.labeling.methods import PROBE
from goldcross.training.checkpoints import Checkpoints
from goldcross.training.loop import predict
from goldcross.training.students import Student
from goldcross.training.trainer import Trainer

FORMAT = 1


def run_cell(
    spec: Settings,
    output: Location,
    *,
    labels: Location,
    pixels: Location,
    weak: Location | None = None,
    weights: Location | None = None,
    first_stages: Path | None = None,
    threads: int = 1,
    gpu_mb: int = 0,
    cuda: str = "eager",
    checkpoint_minutes: float = math.inf,
    title: str = "Training",
) -> None:
    """Write the cell's metrics to `output`, and its test predictions and checkpoint beside it."""
    cell, dataset = spec["cell"], Dataset.load(labels)
    hardware = claim_hardware(threads, gpu_mb=gpu_mb, cuda=cuda)
    checkpoint = Path(output).with_name(f"checkpoint-{fingerprint(spec)}.safetensors")
    checkpoints = Checkpoints(checkpoint, checkpoint_minutes)
    shared = first_stages or Path(output).parent
    course = Trainer(spec, dataset, map_array(pixels), hardware, checkpoints, shared, title)
    gold = draw_cell(dataset, cell["n_gold"], 0, cell["seed"], cell["draw"])[0]
    arrays, test = read_arrays(weak) if weak else None, dataset.labelled_in("test")
    weak_labels = WeakLabels.of(arrays) if arrays else None
    counts = {
        "n_gold": len(gold),
        "n_weak": len(dataset.pool) if cell["n_weak"] == "all" else cell["n_weak"],
    }

    if weak_labels and cell["method"] == PROBE:
        student, steps, logits = None, 0, _log_odds(weak_labels.targets[test])
        copies = course.copies(gold, of=test)
        counts |= {"n_gold_used": len(gold), "n_weak_used": 0, "n_validation_used": 0}
    else:
        drawn = draw_cell(dataset, 0, cell["n_weak"], cell["seed"], cell["draw"])[1]
        taught = lessons(cell.get("method"), dataset.targets, gold, drawn, weak_labels)
        copies = course.copies(images_of(taught), of=test)
        taught = taught if dataset.split_given else without(taught, copies)
        if not len(used := images_of(taught)):
            raise StudyError(f"{title}: the filter leaves no image. Loosen it, or raise `weak`.")
        student, steps = course.teach(cell["student"], weights, cell["seed"], taught)
        logits = predict(student, course.images(test), hardware)
        n_gold_used = int(np.isin(used, gold).sum())
        counts |= {"n_gold_used": n_gold_used, "n_weak_used": len(used) - n_gold_used}
        counts["n_validation_used"] = len(course.validation)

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
    counts |= {"n_test_copies": len(copies), "n_test": len(test), "steps": steps}
    run = _provenance(student, weights, hardware)
    run |= {"seconds": round(checkpoints.seconds, 2), "finished_at": round(time.time(), 2)}
    write_json(output, {"format": FORMAT, **cell, **scores, **counts, **run, "spec": spec})
    for checkpoint in Path(output).parent.glob("checkpoint-*"):
        checkpoint.unlink()
    log.info("%s: AUC %.3f after %d steps", title, scores["auc"], steps)


def _log_odds(probabilities: np.ndarray) -> np.ndarray:
    return np.log(probabilities.clip(1e-300)) - np.log((1 - probabilities).clip(1e-300))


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


def _provenance(student: Student | None, weights: Location | None, hardware: Hardware) -> Settings:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    on_gpu = hardware.device.type == "cuda"
    trained = student.state_dict().values() if student else ()
    libraries = {name: version(name) for name in ("torch", "timm", "numpy")}
    return {
        "start_weights": (Path(weights) / "revision.txt").read_text() if weights else "random",
        "trained_weights": fingerprint(*(tensor.cpu().numpy() for tensor in trained)),
        "versions": {"python": platform.python_version(), **libraries},
        "device": hardware.name,
        "precision": "bf16" if hardware.bf16 else "fp32",
        "cuda": hardware.cuda if on_gpu else None,
        "threads": torch.get_num_threads(),
        "peak_memory_mb": peak >> (20 if sys.platform == "darwin" else 10),
        "peak_gpu_memory_mb": torch.cuda.max_memory_allocated() >> 20 if on_gpu else None,
    }
