"""The jobs that come after the cells: analysis, comparison with the paper, and the report."""

from dataclasses import asdict, dataclass
from pathlib import Path

from goldcross.base.files import Settings
from goldcross.base.fingerprints import fingerprint
from goldcross.jobs.graph import Graph, Output
from goldcross.study.cells import Cells
from goldcross.study.data_plan import DataPlan
from goldcross.study.departures import departures_from_paper
from goldcross.study.file import StudyFile, read_study
from goldcross.study.labeler_plan import LabelerPlan
from goldcross.training.settings import Cell

Datasets = dict[str, DataPlan]  # In the order of their names.
Labelers = dict[tuple[str, str], LabelerPlan]  # By data set and name.


@dataclass(frozen=True)
class Parts:
    cells: Cells
    missing: list[Cell]  # Of a partial report.
    datasets: Datasets
    labelers: Labelers
    replays: list[Output]


def add_reports(graph: Graph, file: StudyFile, name: str, builtins: Path, parts: Parts) -> None:
    """Data sets and labelers with no finished cell are left out, as they may not be prepared."""
    absent = set(parts.missing)
    cells = [cell for cell in parts.cells if cell not in absent]
    used = {(cell.dataset, cell.labeler) for cell in cells}
    datasets = {key: data for key, data in parts.datasets.items() if key in dict(used)}
    labelers = {key: labeler for key, labeler in parts.labelers.items() if key in used}
    missing = [asdict(cell) for cell in parts.missing]
    _add_analysis(graph, cells, missing, datasets, labelers)
    coarse = [key for key, plan in labelers.items() if plan.labeler.covers]
    spec, labels = (
        {"datasets": list(datasets), "coarse": coarse},
        [d.labels for d in datasets.values()],
    )
    graph.add(
        "analyse", "", spec | {"replays": parts.replays}, labels=labels, replays=parts.replays
    )
    add_gallery(graph, name, datasets)
    departures = None
    if file.study.compare:
        paper = read_study(builtins / "paper.yaml", builtins).study
        counts = {key: data.count for key, data in parts.datasets.items()}
        departures = departures_from_paper(file, paper, counts)
        departures += [f"{len(missing):,} cells still missing"] if missing else []
        graph.add("compare", "", {"departures": departures})
    _add_report(graph, name, datasets, labelers, departures)


def _add_analysis(
    graph: Graph, cells: list[Cell], missing: list[Settings], datasets: Datasets, labelers: Labelers
) -> None:
    trained, labels = graph.jobs["train"], [data.labels for data in datasets.values()]
    shared = {"datasets": list(datasets), "labels": labels}
    spec = shared | {
        "cells": [fingerprint(job["spec"]) for job in trained.values()],
        "experiments": [job["experiments"] for job in trained.values()],
        "missing": missing,
    }
    metrics = [Output(rule="train", key=key) for key in trained]
    graph.add("collect", "", spec, metrics=metrics, labels=labels)

    assessed = []
    for (dataset, name), plan in labelers.items():
        own = [cell for cell in cells if (cell.dataset, cell.labeler) == (dataset, name)]
        projections = list(dict.fromkeys(cell.projection for cell in own if cell.projection))
        assessed.append(
            plan.rule
            | {"dataset": dataset, "labeler": name, "scores": plan.scores}
            | {"projections": projections or ["map"]}
            | {"filters": list(dict.fromkeys(["none", *(cell.filter for cell in own)]))}
        )
    scores = [plan.scores for plan in labelers.values()]
    graph.add("assess", "", shared | {"labelers": assessed}, labels=labels, scores=scores)


def add_gallery(graph: Graph, name: str, datasets: Datasets, stamp: Output | None = None) -> None:
    shown = {
        key: [getattr(data, key) for data in datasets.values()] for key in ("labels", "pixels")
    }
    graph.add(
        "gallery", "", {"study": name, "datasets": list(datasets)} | shown, **shown, stamp=stamp
    )


def _add_report(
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
