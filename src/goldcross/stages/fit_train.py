"""Train the student of one part of a fit: that of an outer fold, or the model itself."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from goldcross.base.catalog import pinned_student
from goldcross.base.files import atomic, write_arrays
from goldcross.base.process import no_collecting
from goldcross.core.training_sets import images_of, without
from goldcross.jobs.demand import ImageCounts, training_demand
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job, once
from goldcross.stages._training import make_trainer
from goldcross.stages.fetch_student import plan_student_weights
from goldcross.stages.fit_choose import plan_fit_choose
from goldcross.stages.fit_teach import plan_fit_teach
from goldcross.stages.labels import plan_labels
from goldcross.stages.pixels import plan_pixels
from goldcross.training.parts import FINAL, Part
from goldcross.training.recipes import choose_recipe
from goldcross.training.settings import Recipe

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData


VERSION = 1
STUDENT_FILE, PREDICTIONS_FILE = "student.safetensors", "predictions.npz"
_LENGTH = 2 / 3  # As a share of a cell's training, because a fit trains four students.


@dataclass(frozen=True)
class Spec:
    dataset: str
    student: str
    recipe: Recipe
    number: int  # Of the part.
    part: str  # A fingerprint of its training sets.
    pixels: Output
    weights: Output | None


def fit_recipe(planner: Planner, data: StudyData, student: str) -> Recipe:
    usual = choose_recipe("fair", student, [], {})
    shorter = {
        "max_epochs": round(_LENGTH * usual.max_epochs),
        "min_steps": round(_LENGTH * (usual.min_steps or 0)),
    }
    overrides = shorter | planner.study.training.model_dump(exclude_none=True)
    return choose_recipe("fair", student, data.entry.augment, overrides)


def plan_part(planner: Planner, data: StudyData, student: str, number: int) -> Output:
    """The head teaches the student, unless the study file lists methods to pick from."""
    if "method" in planner.study.decision.model_fields_set:
        return plan_fit_choose(planner, data, student, number)
    return plan_fit_teach(planner, data, number)


@once
def plan_fit_train(planner: Planner, data: StudyData, student: str, number: int) -> Output:
    recipe, part = fit_recipe(planner, data, student), plan_part(planner, data, student, number)
    pixels, weights = plan_pixels(planner, data), plan_student_weights(planner, student)
    part_fingerprint = planner.fingerprint_without_notes(part)
    counts = ImageCounts(data.count - data.given_test_count, 0, data.given_test_count)
    return planner.add(
        f"{data.name}-{number}-#",
        Spec(data.name, student, recipe, number, part_fingerprint, pixels, weights),
        {"part": part, "labels": plan_labels(planner, data), "pixels": pixels, "weights": weights},
        by_content=True,
        size=pinned_student(student).megabytes * 10**6,
        demand=training_demand(student, recipe, data.entry.size, counts),
    )


def run(
    job: Job, spec: Spec, *, part: Path, labels: Path, pixels: Path, weights: Path | None = None
) -> None:
    """Write a folder with the held-out images' logits, and for the final part, the student."""
    with no_collecting():
        from goldcross.training.checkpoints import save_student

    chosen, is_final = Part.load(part), spec.number == FINAL
    checkpoint = Path(f"{job.output}-checkpoint.safetensors")
    title = f"{spec.dataset}, " + ("the model" if is_final else f"fold {spec.number + 1}")
    trainer = make_trainer(job, spec.recipe, labels, pixels, checkpoint, title)
    logits = np.empty((0, len(trainer.dataset.classes)))
    with atomic(job.output) as folder:
        if sets := chosen.training_sets:
            sets = without(sets, trainer.copies(images_of(sets), of=chosen.held_out))
            student, steps = trainer.fit(spec.student, weights, 0, sets)
            if len(chosen.held_out):
                logits = trainer.predict(student, chosen.held_out)
            if is_final:
                save_student(student, folder / STUDENT_FILE, steps)
        write_arrays(folder / PREDICTIONS_FILE, logits=logits)
    for old in checkpoint.parent.glob(f"{checkpoint.stem}*"):
        old.unlink()
