"""Label the weak images for a noise control, which plants errors of a known kind."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from goldcross.base.files import read_arrays, write_arrays
from goldcross.base.fingerprints import fingerprint
from goldcross.base.records import plain
from goldcross.data.dataset import Dataset
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.labeling.rule import Covers
from goldcross.stages.labels import data_fingerprints, plan_labels
from goldcross.training.settings import Cell

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


VERSION = 1


@dataclass(frozen=True)
class Spec:
    control: str
    projection: str | None
    covers: Covers
    seed: int


def plan_control(
    planner: Planner, cell: Cell, weak: Output | None, weak_fingerprint: str | None
) -> tuple[Output, str]:
    """The control's labels and their fingerprint, in place of those of the labeler."""
    data = planner.datasets[cell.dataset]
    spec, own_fingerprint = describe_control(planner, cell, weak_fingerprint)
    inputs = {"labels": plan_labels(planner, data), "weak": weak}
    return planner.add(f"{data.name}-{cell.control}-#", spec, inputs), own_fingerprint


def describe_control(
    planner: Planner, cell: Cell, weak_fingerprint: str | None
) -> tuple[Spec, str]:
    data = planner.datasets[cell.dataset]
    covers = planner.labeler(data, cell.labeler).rule.covers if cell.labeler else None
    spec = Spec(str(cell.control), cell.projection, covers, cell.seed)
    # A control's error rates come from comparing the labeler with the truth on the whole pool.
    truth = data_fingerprints(planner, data).true_labels
    return spec, fingerprint(weak_fingerprint, plain(spec), truth, planner.code["control"])


def run(job: Job, spec: Spec, *, labels: Path, weak: Path | None = None) -> None:
    labeler = read_arrays(weak) if weak else None
    write_arrays(job.output, **make_control_labels(spec, Dataset.load(labels), labeler))


def make_control_labels(
    spec: Spec, dataset: Dataset, labeler: Mapping[str, np.ndarray] | None
) -> dict[str, np.ndarray]:
    """The fields of `WeakLabels`. `labeler` holds the arrays that `make_weak_labels` returns."""
    from goldcross.core.training_sets import WeakLabels
    from goldcross.labeling.controls import control_labels

    targets, keep = dataset.targets, np.ones_like(dataset.targets)
    if labeler:  # Only the true labels, unfiltered, need no labeler.
        keep = labeler["keep"]
        targets = control_labels(
            spec.control,
            dataset,
            labeler["answers"],
            labeler["kept"],
            covers=spec.covers,
            projection=spec.projection,
            seed=spec.seed,
        )
    return vars(WeakLabels(targets, keep))
