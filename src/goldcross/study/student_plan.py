"""The jobs that fetch a student, try it, and take its frozen features of a data set."""

from goldcross.base.catalog import STUDENTS, pinned
from goldcross.jobs.graph import Graph, Output
from goldcross.jobs.resources import features_demand
from goldcross.study.data_plan import DataPlan

# Pretrained networks pool by 32, so below this side their last layers see next to nothing.
_SMALLEST_SIDE_FOR_FEATURES = 96
_BYTES_PER_FEATURES = 4 * 2048


def add_weights(graph: Graph, student: str) -> Output | None:
    if student.endswith(".untrained"):
        return None
    model = pinned(f"timm/{student}")
    spec = {"student": student, "revision": model.revision}
    weights = graph.add("fetch_student", f"{student}-#", spec)
    graph.expect(weights, model.megabytes * 10**6)
    return weights


def add_features(graph: Graph, data: DataPlan, student: str) -> Output:
    weights = add_weights(graph, student)
    side = _side_for_features(data, weights)
    spec = {"student": student, "side": side, "pixels": data.pixels, "weights": weights}
    features = graph.add("features", "#", spec, pixels=data.pixels, weights=weights)
    demand = features_demand(pinned(f"timm/{student}"), side, data.count)
    graph.expect(features, data.count * _BYTES_PER_FEATURES, demand)
    return features


def add_trials(graph: Graph, data: DataPlan, student: str) -> None:
    """One for `decide` and `audit`, and one for `fit`. The catalog's students are known to work."""
    if student not in STUDENTS:
        weights = add_weights(graph, student)
        spec = {"student": student, "side": _side_for_features(data, weights), "weights": weights}
        for kind, size in (("features", None), ("export", data.data.size)):
            graph.add("try_student", f"{kind}/{student}-#", spec | {"size": size}, weights=weights)


def _side_for_features(data: DataPlan, weights: Output | None) -> int:
    return max(data.data.size, _SMALLEST_SIDE_FOR_FEATURES if weights else 0)
