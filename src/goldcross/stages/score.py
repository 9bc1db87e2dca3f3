"""Give every kind of labeler's scores in one form, of shape (images, answers)."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from goldcross.base.files import read_arrays, write_arrays
from goldcross.base.fingerprints import fingerprint
from goldcross.base.records import plain
from goldcross.data.dataset import Dataset
from goldcross.jobs.graph import Input, Output
from goldcross.jobs.stage import Job, once
from goldcross.labeling.rule import Covers, Threshold
from goldcross.stages.embed import encoder_fingerprint, plan_embeddings
from goldcross.stages.graded import graded_fingerprint, plan_graded
from goldcross.stages.labels import plan_labels
from goldcross.stages.prompts import plan_prompts

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.labelers import StudyLabeler


VERSION = 1


@dataclass(frozen=True)
class FileSettings:
    columns: dict[str, str]
    threshold: Threshold


@dataclass(frozen=True)
class Spec:
    covers: Covers
    content: str | None  # A fingerprint of the scores in the user's files.
    file: FileSettings | None


@once
def plan_scores(planner: Planner, labeler: StudyLabeler) -> Output:
    if labeler.grade:
        return plan_graded(planner, labeler)
    data, file = labeler.data, None
    inputs: dict[str, Input | None] = {"labels": plan_labels(planner, data)}
    if labeler.members:
        inputs["members"] = [plan_scores(planner, member) for member in labeler.members]
    elif labeler.score_file:
        file = FileSettings(labeler.entry.columns, labeler.rule.threshold)
        inputs["table"] = str(labeler.score_file.path)
        inputs["images"] = str(data.image_folder) if data.image_folder else None
    else:
        inputs["classifier"] = plan_prompts(planner, labeler)
        inputs["embeddings"] = plan_embeddings(planner, labeler)
    spec = Spec(labeler.rule.covers, labeler.given_scores, file)
    return planner.add(f"{data.name}-{labeler.name}-#", spec, inputs)


@once
def scorer_fingerprint(planner: Planner, labeler: StudyLabeler) -> str:
    """What decides the score of a pool image. Unlike the job's key, no gold label changes it."""
    if labeler.grade:
        return graded_fingerprint(planner, labeler)
    if labeler.members:
        return fingerprint([scorer_fingerprint(planner, member) for member in labeler.members])
    if labeler.score_file:
        return labeler.score_file.pool_fingerprint
    return fingerprint(encoder_fingerprint(planner, labeler), plain(plan_prompts(planner, labeler)))


def run(
    job: Job,
    spec: Spec,
    *,
    labels: Path,
    members: list[Path] | None = None,
    table: Path | None = None,
    images: Path | None = None,
    classifier: Path | None = None,
    embeddings: Path | None = None,
) -> None:
    from goldcross.core.zero_shot import zero_shot_scores
    from goldcross.labeling.questions import positions, question_about
    from goldcross.labeling.score_file import read_score_file

    dataset = Dataset.load(labels)
    question = question_about(dataset, spec.covers)
    if table and spec.file:
        columns, threshold = spec.file.columns, spec.file.threshold
        scores = read_score_file(
            table, dataset, question, columns=columns, threshold=threshold, root=images
        )
    elif classifier and embeddings:
        texts, vectors = read_arrays(classifier), read_arrays(embeddings)["vectors"]
        order = positions(texts["answers"].tolist(), question.answers, "`prompts`")
        scores = zero_shot_scores(
            vectors,
            texts["positive"][order],
            texts["negative"][order],
            exclusive=question.exclusive,
        )[dataset.row]
    else:
        # An ensemble's scores stay apart, on a third axis. Gold labels may decide how they combine.
        scores = np.dstack([read_arrays(member)["scores"] for member in members or ()])
    write_arrays(job.output, scores=scores)
