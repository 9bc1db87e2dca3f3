"""Write the answer of `fit`: each data set's model, as safetensors and as ONNX, with its card."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from goldcross.base.files import map_array, read_json, write_text
from goldcross.base.logs import log
from goldcross.base.process import no_collecting
from goldcross.jobs.answers import new_answer, results_of
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Goal, Job
from goldcross.model.card import ModelCard
from goldcross.stages._datasets import plan_all_pixels
from goldcross.stages.fit_card import plan_fit_card
from goldcross.stages.fit_train import STUDENT_FILE, plan_fit_train
from goldcross.stages.try_student import EXPORT
from goldcross.training.parts import FINAL

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner


_IMAGES_CHECKED = 16  # On so many real images, the export must agree with the student.


@dataclass(frozen=True)
class Spec:
    students: list[tuple[str, str]]  # Each data set, with its student.


def plan_fit_export(planner: Planner) -> Output:
    datasets = planner.datasets
    inputs = {
        "cards": [plan_fit_card(planner, data) for data in datasets.values()],
        "trained": [plan_fit_train(planner, data, FINAL) for data in datasets.values()],
        "pixels": plan_all_pixels(planner, datasets),
    }
    students = [(name, planner.study.student_for(name)) for name in datasets]
    return planner.add("", Spec(students), inputs)


GOAL = Goal("fit", plan_fit_export, "Model", files_rule="model_files", student_trial=EXPORT)


def run(
    job: Job, spec: Spec, *, cards: list[Path], trained: list[Path], pixels: list[Path]
) -> None:
    with no_collecting():
        from goldcross.training.export import export_model

    loaded = [ModelCard(**read_json(path)) for path in cards]
    with new_answer(job.output, job.spec_json) as folder:
        for number, (name, student) in enumerate(spec.students):
            images = np.array(map_array(pixels[number])[:_IMAGES_CHECKED])
            weights = trained[number] / STUDENT_FILE
            export_model(student, weights, loaded[number], images, folder / "model" / name)
        write_text(folder / "fit.txt", "\n".join(card.summary for card in loaded))
    # The model of a data set that was renamed stays in place, and could pass for a new one.
    for other in sorted((results_of(job.output) / "model").glob("*/")):
        if other.name not in dict(spec.students):
            log.warning("Kept, but no part of this fit: %s", other.resolve())
