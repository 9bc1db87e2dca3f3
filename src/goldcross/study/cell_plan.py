"""The job that trains one cell, and the one that labels its noise control."""

from dataclasses import asdict

from goldcross.base.catalog import pinned
from goldcross.base.files import Settings
from goldcross.base.fingerprints import fingerprint
from goldcross.jobs.graph import Graph, Output
from goldcross.jobs.resources import cell_demand
from goldcross.study.data_plan import DataPlan
from goldcross.study.file import StudyFile
from goldcross.study.labeler_plan import LabelerPlan
from goldcross.study.student_plan import add_weights
from goldcross.training.recipes import choose_recipe
from goldcross.training.settings import Cell

_BYTES_PER_PREDICTION = 200  # With its spare copy.


def add_cell(
    graph: Graph, file: StudyFile, cell: Cell, data: DataPlan, labeler: LabelerPlan | None
) -> None:
    overrides = file.study.training.model_dump(exclude_none=True)
    recipe = choose_recipe(cell.recipe, cell.student, data.data.augment, overrides)
    weights = add_weights(graph, cell.student)
    weak, weak_labels = labeler.weak_labels(cell) if labeler else (None, None)
    if cell.control not in (None, "none"):
        weak, control = _add_control(graph, cell, data, labeler, weak)
        # A control's rates come from the labeler's answers on the whole pool.
        weak_labels = fingerprint(weak_labels, control, data.true_labels, graph.code["control"])
    settings = {
        "cell": asdict(cell),
        "recipe": asdict(recipe),
        "size": data.data.size,
        "data": data.seen_by(cell, validation=recipe.patience is not None),
        "pixels": graph.code["pixels"],
        "weak_labels": weak_labels,
        "weights": weights and weights["key"],
    } | data.decoding
    inputs = {"labels": data.labels, "pixels": data.pixels, "weak": weak, "weights": weights}
    trained = graph.add("train", cell.folder, settings, **inputs)
    images = data.images_of(cell)
    demand = cell_demand(
        pinned(f"timm/{cell.student}"), recipe, data.data.size, images, cell.method
    )
    graph.expect(trained, images["test"] * _BYTES_PER_PREDICTION, demand)


def _add_control(
    graph: Graph, cell: Cell, data: DataPlan, labeler: LabelerPlan | None, weak: Output | None
) -> tuple[Output, Settings]:
    control = {
        "control": cell.control,
        "projection": cell.projection,
        "covers": labeler and labeler.labeler.model_dump()["covers"],
        "seed": cell.seed,
    }
    spec = control | {"labels": data.labels, "weak": weak}
    key = f"{data.name}-{cell.control}-#"
    return graph.add("control", key, spec, labels=data.labels, weak=weak), control
