"""What the stages of `decide`, `fit`, `audit`, the back-test and the search share.

Each works on a `decision.case.Case`: a data set, its labelers, and the student's frozen features.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from goldcross.base.files import read_arrays
from goldcross.data.dataset import Dataset
from goldcross.jobs.graph import Input, Output
from goldcross.jobs.versions import METHOD_PREFIX
from goldcross.labeling.rule import LabelRule
from goldcross.stages.features import plan_features, plan_labeler_vectors
from goldcross.stages.labels import plan_labels
from goldcross.stages.look_alikes import plan_look_alikes
from goldcross.stages.score import plan_scores

if TYPE_CHECKING:
    from goldcross.decision.case import Case
    from goldcross.jobs.planner import Planner
    from goldcross.study.datasets import StudyData
    from goldcross.study.labelers import StudyLabeler


# Cross-validation always fits heads by these methods, whatever else the study lists.
_ALWAYS_USED = ("merge", "finetune")


@dataclass(frozen=True)
class CaseSpec:
    dataset: str
    labelers: list[tuple[str, LabelRule]]
    method_code: list[str]
    pooled: bool = False  # Whether the held-out splits of a grid join the pool.
    keep_test: bool = False  # Whether the test split stays held out even then.


def plan_case(
    planner: Planner,
    data: StudyData,
    student: str,
    rules: Iterable[tuple[str, LabelRule]],
    methods: Iterable[str] = (),
) -> tuple[CaseSpec, dict[str, Input]]:
    """The spec and the inputs that `load_case` reads. `rules` gives each labeler's rule."""
    code = [planner.code[METHOD_PREFIX + name] for name in (*_ALWAYS_USED, *methods)]
    spec = CaseSpec(data.name, list(rules), code)
    labelers = [planner.labeler(data, name) for name, _ in spec.labelers]
    return spec, {
        "labels": plan_labels(planner, data),
        "features": plan_features(planner, data, student),
        "scores": [plan_scores(planner, labeler) for labeler in labelers],
        "vectors": [plan_labeler_vectors(planner, labeler, student) for labeler in labelers],
    }


def plan_users_labelers(planner: Planner, data: StudyData) -> list[StudyLabeler]:
    """The labelers that `decide`, `fit` and `audit` use."""
    from goldcross.study.checks import check_labelers

    names = list(dict.fromkeys(planner.study.decision.labeler or data.entry.default_labelers))
    for name in names:
        planner.file.require_known(("decision", "labeler"), name, data.entry.labelers)
    if data.dataset:
        check_labelers(planner.file.path, data.name, data.dataset, data.labeler_needs(names))
    return [planner.labeler(data, name) for name in names]


def plan_grouped_labels(planner: Planner, data: StudyData) -> Output:
    """The data set's labels, with the near-twins in its embeddings joined into groups."""
    if not data.label_settings.searches_for_groups:
        return plan_labels(planner, data)
    features = plan_features(planner, data, planner.study.student_for(data.name))
    return plan_look_alikes(planner, data, features, grid=False)


def plan_users_case(planner: Planner, data: StudyData) -> tuple[CaseSpec, dict[str, Input]]:
    """The case with all of the user's gold labels, except for a test split that they gave."""
    rules = [(labeler.name, labeler.rule) for labeler in plan_users_labelers(planner, data)]
    student, methods = planner.study.student_for(data.name), planner.study.decision.method
    spec, inputs = plan_case(planner, data, student, rules, methods)
    inputs["labels"] = plan_grouped_labels(planner, data)
    return replace(spec, pooled=True, keep_test=bool(data.entry.split.test)), inputs


def load_case(
    spec: CaseSpec, labels: Path, features: Path, scores: list[Path], vectors: list[Path]
) -> Case:
    from goldcross.decision.case import Case, LabelerInputs

    dataset = Dataset.load(labels)
    if spec.pooled:
        dataset = dataset.pooled(keep_test=spec.keep_test)
    arrays = {path: read_arrays(path)["vectors"] for path in {features, *vectors}}
    labelers = {
        name: LabelerInputs(rule, read_arrays(own_scores)["scores"], arrays[own_vectors])
        for (name, rule), own_scores, own_vectors in zip(
            spec.labelers, scores, vectors, strict=True
        )
    }
    return Case.build(dataset, arrays[features], labelers)
