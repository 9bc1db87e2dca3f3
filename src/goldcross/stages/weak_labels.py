"""Turn a labeler's scores into the weak labels that a method trains on."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from goldcross.base.files import read_arrays, write_arrays
from goldcross.base.fingerprints import fingerprint
from goldcross.base.logs import log
from goldcross.base.records import optional, plain
from goldcross.core.training_sets import empty_array
from goldcross.data.dataset import Dataset
from goldcross.data.draw import Count, draw_cell
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.jobs.versions import METHOD_PREFIX
from goldcross.labeling.methods import LabelKind, load_method
from goldcross.labeling.rule import NEEDS_PROBABILITIES, LabelRule, scores_name
from goldcross.stages.features import plan_features, plan_labeler_vectors
from goldcross.stages.labels import data_fingerprints, plan_labels
from goldcross.stages.picks import plan_cell_labels
from goldcross.stages.score import plan_scores, scorer_fingerprint
from goldcross.training.settings import Cell

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
    from goldcross.labeling.labeler import Labeler
    from goldcross.study.labelers import StudyLabeler


VERSION = 1


@dataclass(frozen=True)
class GoldDraw:
    n_gold: Count
    seed: int
    draw: str


@dataclass(frozen=True)
class Spec:
    labeler: str
    rule: LabelRule
    method: str | None  # None for the labeler's hard labels, which several methods share.
    method_code: str | None
    gold: GoldDraw | None  # The only images whose true labels are read, if any are.
    labeler_seed: int | None = optional(None)  # Each seed has a graded labeler of its own.


@dataclass(frozen=True)
class Description:
    """What a cell's weak labels are made from."""

    spec: Spec
    scores: Output
    features: Output | None
    fingerprint: str  # Of what decides the labels of the images that the cell draws.


def plan_weak_labels(planner: Planner, labeler: StudyLabeler, cell: Cell) -> tuple[Output, str]:
    """The job that makes the cell's weak labels, and their fingerprint."""
    own, data = describe_weak_labels(planner, labeler, cell), labeler.data
    labels = plan_cell_labels(planner, cell) if own.spec.gold else plan_labels(planner, data)
    inputs = {"labels": labels, "scores": own.scores, "features": own.features}
    return planner.add(f"{data.name}-{labeler.name}-#", own.spec, inputs), own.fingerprint


def describe_weak_labels(planner: Planner, labeler: StudyLabeler, cell: Cell) -> Description:
    data, method = labeler.data, str(cell.method)
    kind = load_method(method).labels
    rule = replace(labeler.rule, filter=cell.filter or "none", projection=cell.projection or "map")
    lacks_probabilities = labeler.score_file and not labeler.score_file.has_probabilities
    if rule.filter == "confident" and lacks_probabilities and _cuts_the_labelers_scores(kind):
        raise planner.file.error((*labeler.place, "scores"), NEEDS_PROBABILITIES)

    features = None
    if kind and kind.reads_features == "labeler":
        features = plan_labeler_vectors(planner, labeler, cell.student)
    elif kind and kind.reads_features == "student":
        features = plan_features(planner, data, cell.student)
    reads_gold = rule.threshold == "prevalence" or rule.ensemble or (kind and kind.reads_gold)
    spec = Spec(
        labeler.name,
        rule,
        method=method if kind else None,
        method_code=planner.code[METHOD_PREFIX + method] if kind else None,
        gold=GoldDraw(cell.n_gold, cell.seed, cell.draw) if reads_gold else None,
        labeler_seed=cell.seed if labeler.grade else None,
    )
    scores = plan_scores(planner, labeler)
    return Description(spec, scores, features, _fingerprint(planner, labeler, spec, kind, features))


def _fingerprint(
    planner: Planner,
    labeler: StudyLabeler,
    spec: Spec,
    kind: LabelKind | None,
    features: Output | None,
) -> str:
    """Finished cells hold this. It leaves out the gold labels, which a cell's own spec covers."""
    data, settings = data_fingerprints(planner, labeler.data), plain(spec.rule)
    if kind:
        settings["kind"] = kind.name
        if features:
            settings["features"] = plain(features)
        if kind.reads_features == "labeler":
            settings["content"] = labeler.given_scores
        if kind.reads_groups:
            settings["groups"] = data.groups
    # Plain hard labels depend on their own image alone, so other images may come and go.
    reads_pool = kind or spec.gold or isinstance(spec.rule.filter, float)
    code = planner.code["score"], planner.code["weak_labels"]
    scorer = scorer_fingerprint(planner, labeler)
    return fingerprint(scorer, settings, data.pool if reads_pool else None, code)


def run(job: Job, spec: Spec, *, labels: Path, scores: Path, features: Path | None = None) -> None:
    dataset, all_scores = Dataset.load(labels), read_arrays(scores)
    vectors = read_features(features, dataset, condensed=condenses(spec)) if features else None
    arrays = make_weak_labels(spec, dataset, all_scores, vectors)
    labeler, gold = _labeler_and_gold(spec, dataset, all_scores, vectors)
    if "answers" in arrays and (warning := labeler.collapse_warning(gold)):
        log.warning("Warning: labeler '%s', filter %s: %s", spec.labeler, spec.rule.filter, warning)
    write_arrays(job.output, **arrays)


def condenses(spec: Spec) -> bool:
    kind = load_method(spec.method).labels if spec.method else None
    return not kind or kind.condensed


def read_features(path: Path, dataset: Dataset, *, condensed: bool) -> np.ndarray:
    """A file's vectors, with a row for each image of the data set."""
    from goldcross.labeling.labeler import condensed_features

    vectors = read_arrays(path)["vectors"]
    return condensed_features(vectors, dataset) if condensed else vectors[dataset.row]


def make_weak_labels(
    spec: Spec, dataset: Dataset, scores: Mapping[str, np.ndarray], vectors: np.ndarray | None
) -> dict[str, np.ndarray]:
    """The fields of `WeakLabels`, and the labeler's own answers if a control can start from those.

    `scores` holds the arrays of the labeler's file, and `vectors` come from `read_features`.
    """
    kind = load_method(spec.method).labels if spec.method else None
    labeler, gold = _labeler_and_gold(spec, dataset, scores, vectors)
    arrays = vars(labeler.label(kind, gold))
    if not _cuts_the_labelers_scores(kind):
        return arrays
    answers, kept = labeler.answers(gold)
    return arrays | {"answers": answers, "kept": kept}


def _labeler_and_gold(
    spec: Spec, dataset: Dataset, scores: Mapping[str, np.ndarray], vectors: np.ndarray | None
) -> tuple[Labeler, np.ndarray]:
    from goldcross.labeling.labeler import Labeler

    gold, features = np.empty(0, int), empty_array() if vectors is None else vectors
    if spec.gold:
        gold = draw_cell(dataset, spec.gold.n_gold, 0, spec.gold.seed, spec.gold.draw)[0]
    own_scores = scores[scores_name(spec.labeler_seed)]
    return Labeler(dataset, spec.rule, own_scores, features, features), gold


def _cuts_the_labelers_scores(kind: LabelKind | None) -> bool:
    """A kind that reads the labeler's embeddings fits scores of its own, and filters those."""
    return not kind or kind.reads_features != "labeler"
