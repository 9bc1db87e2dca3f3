"""Fit and score one cell of the recipe `frozen`. A run usually leaves that to `frozen_batch`."""

from dataclasses import dataclass
from functools import cache, cached_property, lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from goldcross.base.files import map_array, read_arrays
from goldcross.core.training_sets import WeakLabels
from goldcross.data.dataset import Dataset
from goldcross.jobs.demand import frozen_demand
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.jobs.versions import METHOD_PREFIX
from goldcross.stages import control, weak_labels
from goldcross.stages.features import plan_features
from goldcross.stages.fetch_student import plan_student_weights
from goldcross.stages.labels import data_fingerprints
from goldcross.stages.picks import plan_cell_labels, seen_by
from goldcross.stages.pixels import plan_pixels
from goldcross.training.settings import Cell, FrozenRecipe

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


VERSION = 1
_BYTES_PER_TEST_IMAGE = 20


@dataclass(frozen=True)
class Spec:
    """A finished cell stores this, and is fitted again if it differs.

    A job for each cell's weak labels would take far longer than the cell. So the cell holds the
    specs of those jobs, and makes the labels itself.
    """

    cell: Cell
    recipe: FrozenRecipe
    size: int
    data: str  # A fingerprint of the images and gold labels that the cell reads.
    features: str  # The key of its student's features.
    pool: str  # A fingerprint of the images that the features' principal components come from.
    weak: weak_labels.Spec | None
    control: control.Spec | None
    weak_labels: str | None  # A fingerprint of what decides its weak labels.
    method_code: str | None


def plan_frozen_cell(planner: Planner, cell: Cell) -> Output:
    data = planner.datasets[cell.dataset]
    features = plan_features(planner, data, cell.student)
    inputs: dict[str, Output | None] = {
        "labels": plan_cell_labels(planner, cell),
        "pixels": plan_pixels(planner, data),
        "features": features,
        "weights": plan_student_weights(planner, cell.student),
    }
    weak, control_spec, weak_fingerprint = None, None, None
    if cell.labeler:
        described = weak_labels.describe_weak_labels(
            planner, planner.labeler(data, cell.labeler), cell
        )
        weak, weak_fingerprint = described.spec, described.fingerprint
        inputs |= {"scores": described.scores, "vectors": described.features}
    if cell.has_control:
        control_spec, weak_fingerprint = control.describe_control(planner, cell, weak_fingerprint)
    spec = Spec(
        cell,
        FrozenRecipe(planner.study.training.penalty or FrozenRecipe.penalty),
        data.entry.size,
        data=seen_by(planner, cell, validation=False),
        features=features.key,
        pool=data_fingerprints(planner, data).pool,
        weak=weak,
        control=control_spec,
        weak_labels=weak_fingerprint,
        method_code=planner.code.get(f"{METHOD_PREFIX}{cell.method}"),
    )
    demand = frozen_demand(data.count, [data.training_count(cell)])
    size = data.test_count * _BYTES_PER_TEST_IMAGE
    return planner.add(cell.folder, spec, inputs, by_content=True, size=size, demand=demand)


class FrozenStudent:
    """Fits cells of one data set and student, and reads each of their inputs only once."""

    def __init__(self, labels: Path, pixels: Path, features: Path, weights: Path | None) -> None:
        import scipy.linalg  # noqa: F401  # The limit below reaches only libraries that are loaded.
        from threadpoolctl import threadpool_limits

        # The number of threads changes the rounding, and a cell must be the same in any job.
        threadpool_limits(1)
        self._dataset, self._pixels = Dataset.load(labels), pixels
        self._features, self._weights = features, weights
        self._read_scores = lru_cache(1)(read_arrays)
        self._read_features = cache(partial(weak_labels.read_features, dataset=self._dataset))

    def fit(
        self, spec: Spec, spec_json: str, metrics: Path, scores: Path | None, vectors: Path | None
    ) -> None:
        """Fit the cell, and write its files. `vectors` are the features that its method reads."""
        from goldcross.training.cell import run_cell
        from goldcross.training.cell_files import save_cell
        from goldcross.training.frozen import FrozenTrainer

        features, cell = self._read_features(self._features, condensed=True), spec.cell
        trainer = FrozenTrainer(
            self._dataset, features, self._test_copies, spec.recipe, cell.folder
        )
        arrays = None
        if spec.weak and scores:
            condensed = weak_labels.condenses(spec.weak)
            own = self._read_features(vectors, condensed=condensed) if vectors else None
            arrays = weak_labels.make_weak_labels(
                spec.weak, self._dataset, self._read_scores(scores), own
            )
        if spec.control:
            arrays = control.make_control_labels(spec.control, self._dataset, arrays)
        labels = WeakLabels.of(arrays) if arrays else None
        trained = run_cell(cell, trainer, labels)
        save_cell(cell, trained, trainer, metrics, weights=self._weights, spec=spec_json)

    @cached_property
    def _test_copies(self) -> np.ndarray:
        from goldcross.data.same_pixels import same_pixels

        dataset = self._dataset
        return same_pixels(
            dataset, map_array(self._pixels), dataset.pool, dataset.labelled_in("test")
        )


def run(
    job: Job,
    spec: Spec,
    *,
    labels: Path,
    pixels: Path,
    features: Path,
    weights: Path | None = None,
    scores: Path | None = None,
    vectors: Path | None = None,
) -> None:
    student = FrozenStudent(labels, pixels, features, weights)
    student.fit(spec, job.spec_json, job.output, scores, vectors)
