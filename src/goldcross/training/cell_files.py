"""The files of a finished cell: predictions.npz, and metrics.json with its scores and origin."""

import json
import platform
import resource
import sys
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch

from goldcross.base.files import Location, write_arrays, write_json
from goldcross.base.fingerprints import fingerprint
from goldcross.base.hardware import Hardware
from goldcross.base.logs import log
from goldcross.base.records import plain
from goldcross.core import metrics
from goldcross.data.dataset import Dataset
from goldcross.training.cell import TrainedCell
from goldcross.training.settings import Cell
from goldcross.training.students import Student
from goldcross.training.trainer import Trainer

FORMAT = 1


def save_cell(
    cell: Cell,
    trained: TrainedCell,
    trainer: Trainer,
    metrics_file: Path,
    *,
    weights: Location | None = None,
    spec: str = "{}",
) -> None:
    """Write the metrics, and the predictions beside them. `spec` is the job's, as JSON."""
    dataset, test = trainer.dataset, trained.test
    metrics_file.unlink(missing_ok=True)  # Earlier metrics must never lie beside new predictions.
    write_arrays(
        metrics_file.with_name("predictions.npz"),
        format=FORMAT,
        image=dataset.image[test],
        classes=dataset.classes,
        targets=dataset.targets[test],
        logits=trained.logits,
    )
    scores = _scores(dataset, test, trained.logits)
    record = {
        "format": FORMAT,
        **plain(cell),
        **scores,
        **plain(trained.counts),
        **_provenance(trained.student, weights, trainer.hardware),
        "seconds": round(trainer.checkpoints.seconds, 2) if trainer.checkpoints else None,
        "finished_at": round(time.time(), 2),
        "spec": json.loads(spec),
    }
    write_json(metrics_file, record)
    log.info("%s: AUC %.3f after %d steps", trainer.title, scores["auc"], trained.counts.steps)


def _scores(dataset: Dataset, test: np.ndarray, logits: np.ndarray) -> dict[str, object]:
    targets, exclusive = dataset.targets[test], dataset.exclusive
    aucs = metrics.class_aucs(targets, logits)
    predicted = metrics.top_class(logits) if exclusive else logits > 0
    return {
        "auc": float(np.mean(list(aucs.values()))),
        "class_auc": {dataset.classes[column]: auc for column, auc in aucs.items()},
        "accuracy": metrics.accuracy(targets, predicted, exclusive=exclusive),
        "calibration_error": metrics.calibration_error(targets, logits, exclusive=exclusive),
    }


def _provenance(
    student: Student | None, weights: Location | None, hardware: Hardware
) -> dict[str, object]:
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
