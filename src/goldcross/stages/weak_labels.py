"""Turn a labeler's scores into the weak labels that a method trains on."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from goldcross.base.files import read_arrays, write_arrays
from goldcross.base.fingerprints import fingerprint
from goldcross.base.logs import log
from goldcross.base.records import plain
from goldcross.core.training_sets import empty_array
from goldcross.data.dataset import Dataset
from goldcross.data.draw import Count, draw_cell
from goldcross.jobs.graph import Output
from goldcross.jobs.stage import Job
from goldcross.jobs.versions import METHOD_PREFIX
from goldcross.labeling.methods import LabelKind, load_method
from goldcross.labeling.rule import NEEDS_PROBABILITIES, LabelRule
from goldcross.stages.features import plan_features, plan_labeler_vectors
from goldcross.stages.labels import data_fingerprints, plan_labels
from goldcross.stages.score import plan_scores, scorer_fingerprint
from goldcross.training.settings import Cell

if TYPE_CHECKING:
    from goldcross.jobs.planner import Planner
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


def plan_weak_labels(planner: Planner, labeler: StudyLabeler, cell: Cell) -> tuple[Output, str]:
    """The cell's weak labels, and a fingerprint of what decides those of the images it draws."""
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
    )
    inputs = {"labels": plan_labels(planner, data), "scores": plan_scores(planner, labeler)}
    output = planner.add(f"{data.name}-{labeler.name}-#", spec, {**inputs, "features": features})
    return output, _fingerprint(planner, labeler, spec, kind, features)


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
    from goldcross.labeling.labeler import Labeler, condensed_features

    dataset, kind = Dataset.load(labels), load_method(spec.method).labels if spec.method else None
    gold = np.empty(0, int)
    if spec.gold:
        gold = draw_cell(dataset, spec.gold.n_gold, 0, spec.gold.seed, spec.gold.draw)[0]
    vectors = empty_array()
    if features:
        vectors = condensed_features(read_arrays(features)["vectors"], dataset)
    labeler = Labeler(dataset, spec.rule, read_arrays(scores)["scores"], vectors, vectors)
    arrays = vars(labeler.label(kind, gold))
    if _cuts_the_labelers_scores(kind):
        answers, kept = labeler.answers(gold)
        arrays = arrays | {"answers": answers, "kept": kept}  # The noise controls start from these.
        if warning := labeler.collapse_warning(gold):
            name, rule = spec.labeler, spec.rule.filter
            log.warning("Warning: labeler '%s', filter %s: %s", name, rule, warning)
    write_arrays(job.output, **arrays)


def _cuts_the_labelers_scores(kind: LabelKind | None) -> bool:
    """A kind that reads the labeler's embeddings fits scores of its own, and filters those."""
    return not kind or kind.reads_features != "labeler"
