"""The files of a finished cell: predictions.npz, and metrics.json with its scores and origin."""

import json
import resource
import sys
import time
from logging import DEBUG, INFO
from pathlib import Path

import numpy as np

from goldcross.base.files import Location, write_compressed_arrays, write_json
from goldcross.base.logs import log
from goldcross.base.records import plain
from goldcross.core import metrics
from goldcross.data.dataset import Dataset
from goldcross.training.cell import StudentTrainer, TrainedCell
from goldcross.training.settings import Cell

FORMAT = 1


def save_cell[Student](
    cell: Cell,
    trained: TrainedCell[Student],
    trainer: StudentTrainer[Student],
    metrics_file: Path,
    *,
    weights: Location | None = None,
    spec: str = "{}",
) -> None:
    """Write the metrics, and the predictions beside them. `spec` is the job's, as JSON."""
    dataset, test = trainer.dataset, trained.test
    metrics_file.unlink(missing_ok=True)  # Earlier metrics must never lie beside new predictions.
    write_compressed_arrays(
        metrics_file.with_name("predictions.npz"),
        format=FORMAT,
        image=dataset.image[test],
        classes=dataset.classes,
        targets=dataset.targets[test],
        logits=trained.logits,
    )
    scores = _scores(dataset, test, trained.logits)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    record = {
        "format": FORMAT,
        **plain(cell),
        **scores,
        **plain(trained.counts),
        **trainer.describe(trained.student),
        "start_weights": (Path(weights) / "revision.txt").read_text() if weights else "random",
        "peak_memory_mb": peak >> (20 if sys.platform == "darwin" else 10),
        "finished_at": round(time.time(), 2),
        "spec": json.loads(spec),
    }
    write_json(metrics_file, record)
    steps = f" after {trained.counts.steps} steps" if trained.counts.steps else ""
    log.log(INFO if steps else DEBUG, "%s: AUC %.3f%s", trainer.title, scores["auc"], steps)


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
