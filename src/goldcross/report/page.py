"""The report, which is safe to send on."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from goldcross.analysis.frames import ARM, arms, read_frame, select
from goldcross.base.errors import listing
from goldcross.base.files import Location, Settings, read_json, write_text
from goldcross.core.metrics import MIN_IMAGES_PER_SIDE, scorable
from goldcross.data.dataset import Dataset
from goldcross.labeling.methods import PROBE
from goldcross.report.classes import classes_name
from goldcross.report.confusion import confusion_name
from goldcross.report.curves import curves_name
from goldcross.report.gallery import with_pictures
from goldcross.report.noise import ladders
from goldcross.report.paper_tables import CAPTIONS, heading, tally
from goldcross.report.render import data_url, render
from goldcross.report.results import Results
from goldcross.report.tables import readable_tables, without_constants
from goldcross.report.unfinished import unfinished_name, unfinished_table
from goldcross.report.words import answer, arm_title


def write_pages(
    spec: Settings,
    *,
    labels: list[Location],
    pixels: list[Location],
    tables: Location,
    mistakes: Location,
    figures: Location,
    outputs: list[Location],
) -> None:
    results = Results.load(tables, spec["departures"])
    readable = readable_tables(results)
    datasets = dict(zip(spec["datasets"], map(Dataset.load, labels), strict=True))
    arrays = dict(zip(spec["datasets"], pixels, strict=True))

    def figure(name: str) -> str | None:
        path = Path(figures, f"{name}.png")
        return data_url(path.read_bytes()) if path.exists() else None

    def own_tables(values: Settings, *names: str) -> Settings:
        return {
            name: select(readable[name], values).drop(columns=list(values), errors="ignore")
            for name in names
        }

    shown_arms = [
        {"title": arm_title(arm), "answer": answer(arm, results.crossover, results.gains)}
        | {"figure": figure(curves_name(arm)), "class_figure": figure(classes_name(arm))}
        | {"control": arm["control"] not in ("none", "") or arm["method"] == PROBE}
        | own_tables(arm, "gains", "crossover", "students", "classes")
        for arm, _ in arms(results.cells)
    ]
    shown_noise = [
        {"title": title, "figure": figure(name)}
        | {"table": readable["noise"].loc[rows.index].drop(columns=[*ARM, "Weak"])}
        for name, title, _, rows in ladders(results)
    ]
    finished = read_frame(Path(tables, "cells.csv"))
    unfinished = [
        {"title": arm_title(arm), "missing": cells.auc.isna().sum(), "planned": len(cells)}
        | {"figure": figure(unfinished_name(arm)), "table": unfinished_table(cells)}
        for arm, cells in arms(results.unfinished)
    ]
    paper = results.paper and {
        "heading": heading(results.departures),
        "departs": bool(results.departures),
        "tally": tally(results.paper["claims"]),
        "tables": {name: (readable[name], caption) for name, caption in CAPTIONS.items()},
        "figures": {name: figure(name) for name in ("figure-1", "figure-2")},
    }
    shown_labelers = []
    for labeler in spec["labelers"]:
        name, key = labeler["dataset"], {key: labeler[key] for key in ("dataset", "labeler")}
        shown_labelers.append(
            labeler
            | own_tables(key, "labelers", "filters")
            | {"figure": figure(confusion_name(*key.values())), "public": name in spec["credits"]}
            | {
                "mistakes": with_pictures(
                    select(read_frame(mistakes), key), datasets[name], arrays[name]
                )
            }
        )
    content = {
        "study": spec["study"],
        "arms": sorted(shown_arms, key=lambda arm: bool(arm["control"])),
        "paper": paper,
        "noise": shown_noise,
        "effects": without_constants(readable["effects"], ARM[2:]),
        "variants": [figure(path.stem) for path in sorted(Path(figures).glob("variants+*.png"))],
        "labelers": shown_labelers,
        "backtest": {"table": readable["backtest"], "figure": figure("backtest")},
        "datasets": [_describe(name, data, spec["credits"]) for name, data in datasets.items()],
        "unfinished": unfinished,
        "missing": results.unfinished.auc.isna().sum(),
        "runs": _runs(finished),
        "cells": finished,
        "notes": _notes(finished, results.filters, datasets),
    }
    for path in outputs:
        write_text(path, render(Path(path).name, content))


def _describe(name: str, dataset: Dataset, credits: dict[str, str]) -> Settings:
    labelled = {split: len(dataset.labelled_in(split)) for split in ("train", "validation", "test")}
    return {"name": name, "data": dataset, "labelled": labelled, "credit": credits.get(name)}


def _runs(cells: pd.DataFrame) -> list[Settings]:
    """How each student was trained, as its cells recorded it."""
    keys = [key for key in ARM if key in ("dataset", "student", "recipe")]
    return [
        read_json(own.path.iloc[0]) | {"steps": (own.steps.min(), own.steps.max())}
        for _, own in cells.groupby(keys, sort=False)
    ]


def _notes(cells: pd.DataFrame, filters: pd.DataFrame, datasets: dict[str, Dataset]) -> list[str]:
    notes = []
    for name, dataset in datasets.items():
        notes += [f"{name}: {note}" for note in [*dataset.notes, *_split_notes(dataset)]]
        if copies := select(cells, {"dataset": name}).n_test_copies.max():
            fate = (
                "The given split is kept, so they leak"
                if dataset.split_given
                else "They are left out"
            )
            notes.append(
                f"{name}: Up to {copies:,} of a cell's images have a test image's pixels. {fate}."
            )
    warned = filters[filters.warning != ""].to_dict("records")
    return notes + [
        "{dataset}, labeler {labeler}, filter {filter}: {warning}".format_map(row) for row in warned
    ]


def _split_notes(dataset: Dataset) -> Iterator[str]:
    classes, targets = np.array(dataset.classes), dataset.targets
    if idle := int((~dataset.labelled & (dataset.split != "train")).sum()):
        yield f"{idle:,} images without a label belong to held-out groups, and are unused."
    if unscored := classes[~scorable(targets[dataset.labelled_in("test")])].tolist():
        yield (
            f"Left out of every AUC, with fewer than {MIN_IMAGES_PER_SIDE} positive or negative "
            f"test images: {listing(unscored, len(unscored))}."
        )
    if unseen := classes[~targets[dataset.pool].any(axis=0)].tolist():
        yield f"No gold label in the pool says {listing(unseen)}."
