"""Write the answer of `fit`: each data set's model as ONNX, with its card."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from goldcross.base.errors import StudyError
from goldcross.base.files import map_array, read_arrays, read_json, write_text
from goldcross.base.logs import log
from goldcross.base.process import no_collecting
from goldcross.jobs.answers import new_answer, results_of
from goldcross.jobs.graph import Input, Output
from goldcross.jobs.stage import Goal, Job
from goldcross.model.card import HEAD_SPEED, PLOT_FILE, STUDENT_SPEED, ModelCard
from goldcross.model.labelled import LabelledPredictions, write_predictions
from goldcross.stages._datasets import plan_all_pixels
from goldcross.stages._encoders import plan_encoders
from goldcross.stages.fit_card import CARD_FILE, HELD_OUT_FILE, TEST_FILE, plan_fit_card
from goldcross.stages.fit_examples import plan_fit_examples
from goldcross.stages.fit_train import STUDENT_FILE, plan_fit_train
from goldcross.stages.head import plan_head
from goldcross.stages.try_student import EXPORT
from goldcross.training.parts import FINAL

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.model.exported import ExportedModel


_IMAGES_CHECKED = 16  # On so many real images, a student's export must agree with the student.


@dataclass(frozen=True)
class Spec:
    # Each data set, and for each of its encoders, whether that is a network with an ONNX file.
    datasets: list[tuple[str, list[bool]]]
    student: str | None


def plan_fit_export(planner: Planner) -> Output:
    datasets, student = planner.datasets.values(), planner.config.student
    encoders = {data.name: plan_encoders(planner, data) for data in datasets}
    in_order = [encoder for own in encoders.values() for encoder in own]
    inputs: dict[str, Input] = {
        "cards": [plan_fit_card(planner, data) for data in datasets],
        "heads": [plan_head(planner, data) for data in datasets],
        "examples": [plan_fit_examples(planner, data) for data in datasets],
        "vectors": [encoder.vectors for encoder in in_order],
        "networks": [encoder.onnx for encoder in in_order if encoder.onnx],
        "trained": [plan_fit_train(planner, data, student, FINAL) for data in datasets if student],
        "pixels": plan_all_pixels(planner, encoders if student else ()),
    }
    kinds = [(name, [bool(encoder.onnx) for encoder in own]) for name, own in encoders.items()]
    return planner.add("", Spec(kinds, student), inputs)


GOAL = Goal("fit", plan_fit_export, "Model", files_rule="model_files", student_trial=EXPORT)


def run(
    job: Job,
    spec: Spec,
    *,
    cards: list[Path],
    heads: list[Path],
    examples: list[Path],
    vectors: list[Path],
    networks: list[Path],
    trained: list[Path],
    pixels: list[Path],
) -> None:
    names, summaries = [name for name, _ in spec.datasets], []
    unread_vectors, unread_networks = iter(vectors), iter(networks)
    with new_answer(job.output, job.spec_json) as answer:
        for number, (name, kinds) in enumerate(spec.datasets):
            folder, card = (
                answer / "model" / name,
                ModelCard(**read_json(cards[number] / CARD_FILE)),
            )
            encoders = [
                (next(unread_vectors), next(unread_networks) if own else None) for own in kinds
            ]
            head, readme = (heads[number], encoders, examples[number], card), card.readme
            if spec.student:
                # The head is exported only to be timed, so a student can do without it.
                with tempfile.TemporaryDirectory(dir=answer) as scratch:
                    try:
                        readme = _with_speed(readme, HEAD_SPEED, _export_head(*head, Path(scratch)))
                    except StudyError:
                        readme = readme.replace(HEAD_SPEED, "cannot be exported")
                model = _export_student(spec.student, trained[number], pixels[number], card, folder)
                readme = _with_speed(readme, STUDENT_SPEED, model)
            else:
                _export_head(*head, folder)
            write_text(folder / "README.md", readme)
            if (plot := cards[number] / PLOT_FILE).exists():
                shutil.copyfile(plot, folder / PLOT_FILE)
            summaries.append(card.summary)
        _write_held_out(dict(zip(names, cards, strict=True)), answer / "model" / "held-out.csv")
        write_text(answer / "fit.txt", "\n".join(summaries))
    # The model of a data set that was renamed stays in place, and could pass for a new one.
    for other in sorted((results_of(job.output) / "model").glob("*/")):
        if other.name not in names:
            log.warning("Kept, but no part of this fit: %s", other.resolve())


def _export_head(
    head: Path,
    encoders: list[tuple[Path, Path | None]],
    examples: Path,
    card: ModelCard,
    folder: Path,
) -> ExportedModel:
    """Each of the `encoders` is the file of its embeddings, with its ONNX file if it has one."""
    from goldcross.model.head_export import ExportedEncoder, export_head
    from goldcross.model.head_result import HeadResult

    pictures = read_arrays(examples)
    rows = list(map(int, pictures))
    parts = [ExportedEncoder(onnx, read_arrays(own)["vectors"][rows]) for own, onnx in encoders]
    return export_head(HeadResult.load(head).head, parts, card, list(pictures.values()), folder)


def _export_student(
    name: str, trained: Path, pixels: Path, card: ModelCard, folder: Path
) -> ExportedModel:
    with no_collecting():
        from goldcross.training.export import export_model

    images = np.array(map_array(pixels)[:_IMAGES_CHECKED])
    return export_model(name, trained / STUDENT_FILE, card, images, folder)


def _with_speed(readme: str, place: str, model: ExportedModel) -> str:
    speed = float(f"{model.images_per_second():.2g}")
    return readme.replace(place, f"{speed:,.0f}" if speed >= 10 else f"{speed:g}")


def _write_held_out(cards: dict[str, Path], output: Path) -> None:
    parts = []
    for name, folder in cards.items():
        for file in filter(Path.exists, (folder / HELD_OUT_FILE, folder / TEST_FILE)):
            further = {"in_test_split": str(file.name == TEST_FILE)}
            further |= {"dataset": name} if len(cards) > 1 else {}
            parts.append((LabelledPredictions.load(file), further))
    write_predictions(output, parts)
