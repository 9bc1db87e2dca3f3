"""The jobs that come after the cells: analysis, comparison with the paper, and the report."""

from pathlib import Path

from goldcross.files import fingerprint
from goldcross.study.cells import Cells
from goldcross.study.data_plan import DataPlan
from goldcross.study.departures import departures_from_paper
from goldcross.study.file import StudyFile, read_study
from goldcross.study.graph import Graph, Output
from goldcross.study.labeler_plan import LabelerPlan

Datasets = dict[str, DataPlan]  # In the order of their names.
Labelers = dict[tuple[str, str], LabelerPlan]  # By data set and name.


def add_analysis(graph: Graph, cells: Cells, datasets: Datasets, labelers: Labelers) -> None:
    trained, labels = graph.jobs["train"], [data.labels for data in datasets.values()]
    shared = {"datasets": list(datasets), "labels": labels}
    spec = shared | {
        "cells": [fingerprint(job["spec"]) for job in trained.values()],
        "experiments": [job["experiments"] for job in trained.values()],
    }
    metrics = [Output(rule="train", key=key) for key in trained]
    graph.add("collect", "", spec, metrics=metrics, labels=labels)

    assessed = []
    for (dataset, name), plan in labelers.items():
        own = [cell for cell in cells if (cell.dataset, cell.labeler) == (dataset, name)]
        projections = list(dict.fromkeys(cell.projection for cell in own if cell.projection))
        assessed.append(
            plan.labeler.model_dump(include={"covers", "threshold"})
            | {"dataset": dataset, "labeler": name, "scores": plan.scores}
            | {"projections": projections or ["map"]}
            | {"filters": list(dict.fromkeys(["none", *(cell.filter for cell in own)]))}
        )
    scores = [plan.scores for plan in labelers.values()]
    graph.add("assess", "", shared | {"labelers": assessed}, labels=labels, scores=scores)
    coarse = [key for key, plan in labelers.items() if plan.labeler.covers]
    graph.add("analyse", "", {"datasets": list(datasets), "coarse": coarse}, labels=labels)


def add_comparison(graph: Graph, file: StudyFile, datasets: Datasets, builtins: Path) -> list[str]:
    """Return how the study departs from the paper's."""
    paper = read_study(builtins / "paper.yaml", builtins).study
    counts = {name: data.count for name, data in datasets.items()}
    departures = departures_from_paper(file, paper, counts)
    graph.add("compare", "", {"departures": departures})
    return departures


def add_report(
    graph: Graph, name: str, datasets: Datasets, labelers: Labelers, departures: list[str] | None
) -> None:
    graph.add("tables", "", {"departures": departures})
    graph.add("figures", "", {"departures": departures})
    described = [
        {"dataset": dataset, "labeler": labeler, "source": plan.source}
        | plan.labeler.model_dump(include={"templates", "prompts", "threshold"})
        for (dataset, labeler), plan in labelers.items()
    ]
    spec = {
        "study": name,
        "datasets": list(datasets),
        "credits": {key: data.builtin.credit for key, data in datasets.items() if data.builtin},
        "labelers": described,
        "departures": departures,
    }
    labels, pixels = zip(*((data.labels, data.pixels) for data in datasets.values()), strict=True)
    graph.add("report", "", spec, labels=list(labels), pixels=list(pixels))
