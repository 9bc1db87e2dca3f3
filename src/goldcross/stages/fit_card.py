"""Score and calibrate one data set's model, and write its card."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.files import read_arrays, write_json
from goldcross.base.records import plain
from goldcross.data.dataset import Dataset
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.report.specs import ModelFacts
from goldcross.stages._case import plan_users_case
from goldcross.stages.fit_choose import plan_fit_choose
from goldcross.stages.fit_train import PREDICTIONS_FILE, fit_recipe, plan_fit_train
from goldcross.training.parts import FINAL, Part

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData


@dataclass(frozen=True)
class Spec:
    facts: ModelFacts


def plan_fit_card(planner: Planner, data: StudyData) -> Output:
    case, case_inputs = plan_users_case(planner, data)
    labelers = [planner.labeler(data, name) for name, _ in case.labelers]
    facts = ModelFacts(
        data.name,
        planner.study.student_for(data.name),
        data.entry.size,
        fit_recipe(planner, data),
        sources={labeler.name: labeler.description for labeler in labelers},
        licences={labeler.name: labeler.licence for labeler in labelers},
    )
    inputs = {
        "labels": case_inputs["labels"],
        "parts": [plan_fit_choose(planner, data, number) for number in range(FINAL + 1)],
        "trained": [plan_fit_train(planner, data, number) for number in range(FINAL + 1)],
    }
    return planner.add(f"{data.name}-#", Spec(facts), inputs)


def run(job: Job, spec: Spec, *, labels: Path, parts: list[Path], trained: list[Path]) -> None:
    from goldcross.report.card import model_card

    predicted = [
        (Part.load(part), read_arrays(folder / PREDICTIONS_FILE)["logits"])
        for part, folder in zip(parts, trained, strict=True)
    ]
    write_json(job.output, plain(model_card(spec.facts, Dataset.load(labels), predicted)))
