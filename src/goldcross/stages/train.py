"""Train and score one cell of a grid."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.files import read_arrays
from goldcross.base.fingerprints import fingerprint
from goldcross.base.logs import log
from goldcross.base.process import no_collecting
from goldcross.base.records import optional
from goldcross.core.training_sets import WeakLabels
from goldcross.data.depth import Scales
from goldcross.jobs.demand import ImageCounts, training_demand
from goldcross.jobs.graph import Output
from goldcross.jobs.spare import holds_result, put_in_place, spare_of
from goldcross.jobs.stage import Job
from goldcross.jobs.versions import METHOD_PREFIX, version_name
from goldcross.labeling.methods import load_method
from goldcross.stages._training import make_trainer
from goldcross.stages.control import plan_control
from goldcross.stages.fetch_student import plan_student_weights
from goldcross.stages.picks import plan_cell_labels, seen_by
from goldcross.stages.pixels import plan_pixels
from goldcross.stages.weak_labels import plan_weak_labels
from goldcross.training.recipes import choose_recipe
from goldcross.training.settings import Cell, Recipe

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


VERSION = 1
_BYTES_PER_TEST_IMAGE = 200  # For its predictions, and their spare copy.


@dataclass(frozen=True)
class Spec:
    """A finished cell stores this, and is retrained if it differs. So a new field is `optional`."""

    cell: Cell
    recipe: Recipe
    size: int
    data: str  # A fingerprint of the images and gold labels that the cell reads.
    pixels: str  # The identity of the code that decodes them.
    weak_labels: str | None  # A fingerprint of what decides its weak labels.
    weights: str | None
    intensity_scales: Scales | None = optional(None)
    method_code: str | None = optional(None)  # None at the first version of its method.
    with_border: bool = optional(False)  # See `runs.migration`.


def plan_cell(planner: Planner, cell: Cell) -> Output:
    data = planner.datasets[cell.dataset]
    overrides = planner.study.training.model_dump(exclude_none=True)
    recipe = choose_recipe(cell.recipe, cell.student, data.entry.augment, overrides)
    weights = plan_student_weights(planner, cell.student)
    weak, weak_fingerprint = None, None
    if cell.labeler:
        labeler = planner.labeler(data, cell.labeler)
        weak, weak_fingerprint = plan_weak_labels(planner, labeler, cell)
    if cell.has_control:
        weak, weak_fingerprint = plan_control(planner, cell, weak, weak_fingerprint)
    method_code = planner.code.get(f"{METHOD_PREFIX}{cell.method}")
    spec = Spec(
        cell,
        recipe,
        data.entry.size,
        data=seen_by(planner, cell, validation=recipe.patience is not None),
        pixels=planner.code["pixels"],
        weak_labels=weak_fingerprint,
        weights=weights.key if weights else None,
        intensity_scales=data.intensity_scales,
        method_code=None if method_code == version_name(1) else method_code,
        with_border=cell.student in planner.outdated_students,
    )
    inputs = {"labels": plan_cell_labels(planner, cell), "pixels": plan_pixels(planner, data)}
    counts = ImageCounts(data.training_count(cell), data.validation_count, data.test_count)
    two_stages = bool(cell.method) and load_method(str(cell.method)).schedule == "staged"
    return planner.add(
        cell.folder,
        spec,
        {**inputs, "weak": weak, "weights": weights},
        by_content=True,
        size=counts.test * _BYTES_PER_TEST_IMAGE,
        demand=training_demand(cell.student, recipe, spec.size, counts, two_stages=two_stages),
    )


def run(
    job: Job,
    spec: Spec,
    *,
    labels: Path | None = None,
    pixels: Path | None = None,
    weak: Path | None = None,
    weights: Path | None = None,
) -> None:
    """The rule leaves out inputs that are gone, if the cell is finished and only needs its copy."""
    log.debug("To run this cell alone:\n%s", job.rerun_command())
    spare = spare_of(job.output)
    if holds_result(spare, job.spec_json):
        log.info("%s: finished earlier, so its files are put back.", job.key)
    else:
        with no_collecting():
            from goldcross.training.cell import run_cell
            from goldcross.training.cell_files import save_cell

        assert labels and pixels
        checkpoint = spare.with_name(f"checkpoint-{fingerprint(job.spec_json)}.safetensors")
        trainer = make_trainer(job, spec.recipe, labels, pixels, checkpoint, title=job.key)
        weak_labels = WeakLabels.of(read_arrays(weak)) if weak else None
        trained = run_cell(spec.cell, trainer, weak_labels, weights)
        save_cell(spec.cell, trained, trainer, spare, weights=weights, spec=job.spec_json)
        for old in spare.parent.glob("checkpoint-*"):
            old.unlink()
    put_in_place(job.output)
