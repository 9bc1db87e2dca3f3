"""Fit a graded labeler on the images that are set aside, once for each seed, and score images."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.files import read_arrays, write_arrays
from goldcross.base.fingerprints import fingerprint
from goldcross.base.records import plain
from goldcross.core.grade import Grade
from goldcross.data.dataset import ASIDE, Dataset
from goldcross.data.draw import gold_order
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job, once
from goldcross.labeling.rule import scores_name
from goldcross.stages.features import plan_features
from goldcross.stages.labels import data_fingerprints, plan_labels

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.study.labelers import StudyLabeler


VERSION = 1


@dataclass(frozen=True)
class Spec:
    grade: Grade
    seeds: list[int]


def plan_graded(planner: Planner, labeler: StudyLabeler) -> Output:
    assert labeler.grade
    experiments = planner.study.experiments.values()
    seeds = sorted({seed for experiment in experiments for seed in experiment.seed_numbers})
    inputs = {"labels": plan_labels(planner, labeler.data), "features": _features(planner, labeler)}
    return planner.add(f"{labeler.data.name}-{labeler.name}-#", Spec(labeler.grade, seeds), inputs)


def graded_fingerprint(planner: Planner, labeler: StudyLabeler) -> str:
    """What decides the labeler of any one seed. Adding seeds leaves it as it is."""
    data, features = data_fingerprints(planner, labeler.data), _features(planner, labeler)
    return fingerprint(
        plain(labeler.grade), features.key, data.pool, data.set_aside, planner.code["graded"]
    )


@once
def _features(planner: Planner, labeler: StudyLabeler) -> Output:
    assert labeler.grade and planner.study.graded
    encoder, grade = planner.study.graded.encoder, labeler.grade
    return plan_features(planner, labeler.data, encoder, grade.resolution, grey=grade.grey)


def run(job: Job, spec: Spec, *, labels: Path, features: Path) -> None:
    from threadpoolctl import threadpool_limits

    from goldcross.core.graded import graded_scores
    from goldcross.labeling.labeler import condensed_features
    from goldcross.labeling.questions import question_about

    dataset, scores = Dataset.load(labels), {}
    with threadpool_limits(1):  # The number of threads would change the rounding.
        vectors = condensed_features(read_arrays(features)["vectors"], dataset)
        for seed in spec.seeds:
            order = gold_order(dataset, seed, "stratified", split=ASIDE)
            truth, question = dataset.targets[order], question_about(dataset, None)
            scores[scores_name(seed)] = graded_scores(
                vectors, order, truth, dataset.pool, question, spec.grade
            )
    write_arrays(job.output, **scores)
