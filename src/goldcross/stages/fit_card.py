"""Score one data set's model, choose its thresholds, and write its card."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.files import atomic, read_arrays, write_json
from goldcross.base.records import plain
from goldcross.data.dataset import Dataset
from goldcross.jobs.graph import Input, Output
from goldcross.jobs.stage import Job
from goldcross.model.card import PLOT_FILE
from goldcross.report.specs import Credit, ModelFacts, StudentFacts
from goldcross.stages._case import plan_grouped_labels, plan_users_labelers
from goldcross.stages._encoders import plan_encoders
from goldcross.stages.fit_train import PREDICTIONS_FILE, fit_recipe, plan_fit_train, plan_part
from goldcross.stages.head import plan_head
from goldcross.training.parts import FINAL, Part

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData


CARD_FILE, HELD_OUT_FILE, TEST_FILE = "card.json", "held-out.npz", "test.npz"


@dataclass(frozen=True)
class Spec:
    facts: ModelFacts


def plan_fit_card(planner: Planner, data: StudyData) -> Output:
    inputs: dict[str, Input] = {
        "head": plan_head(planner, data),
        "labels": plan_grouped_labels(planner, data),
    }
    student = None
    if name := planner.config.student:
        student = StudentFacts(name, data.entry.size, fit_recipe(planner, data, name))
        inputs["parts"] = [plan_part(planner, data, name, n) for n in range(FINAL + 1)]
        inputs["trained"] = [plan_fit_train(planner, data, name, n) for n in range(FINAL + 1)]
    encoders, labelers = plan_encoders(planner, data), plan_users_labelers(planner, data)
    facts = ModelFacts(
        data.name,
        encoders=[Credit(own.name, own.description, own.licence) for own in encoders],
        labelers=[Credit(own.name, own.description, own.licence) for own in labelers],
        sensitivity=planner.config.sensitivity or planner.study.decision.sensitivity,
        student=student,
        embedding_files=sum(not own.onnx for own in encoders),
        class_of_label={
            label: name for label, name in data.label_settings.classes if label != name
        },
    )
    return planner.add(f"{data.name}-#", Spec(facts), inputs)


def run(
    job: Job,
    spec: Spec,
    *,
    head: Path,
    labels: Path,
    parts: list[Path] | None = None,
    trained: list[Path] | None = None,
) -> None:
    """Write a folder with the card, its plot, and the predictions that it rests on."""
    from goldcross.model.head_result import HeadResult
    from goldcross.report.card import describe_model
    from goldcross.report.student import student_result

    dataset = Dataset.load(labels)
    predicted = [
        (Part.load(part), read_arrays(folder / PREDICTIONS_FILE)["logits"])
        for part, folder in zip(parts or (), trained or (), strict=True)
    ]
    student = student_result(dataset, predicted) if predicted else None
    described = describe_model(spec.facts, dataset, HeadResult.load(head), student)
    with atomic(job.output) as folder:
        write_json(folder / CARD_FILE, plain(described.card))
        described.scores.held_out.predictions.save(folder / HELD_OUT_FILE)
        if described.scores.test:
            described.scores.test.predictions.save(folder / TEST_FILE)
        if described.plot:
            (folder / PLOT_FILE).write_bytes(described.plot)
