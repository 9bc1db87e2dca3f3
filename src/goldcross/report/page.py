"""The report, which is safe to send on, and the page that shows the user's own images."""

import base64
import io
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from PIL import Image

from goldcross.analysis.frames import ARM, arms, read_frame, select
from goldcross.data.dataset import Dataset
from goldcross.files import Location, Settings, map_array, read_json, write_text
from goldcross.report.classes import classes_name
from goldcross.report.confusion import confusion_name
from goldcross.report.curves import curves_name
from goldcross.report.noise import ladders
from goldcross.report.paper_tables import CAPTIONS, heading, tally
from goldcross.report.results import Results
from goldcross.report.tables import readable_tables, without_constants
from goldcross.report.unfinished import unfinished_name, unfinished_table
from goldcross.report.words import answer, arm_title

_THUMBNAIL = (160, 160)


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
        return _data_url(path.read_bytes()) if path.exists() else None

    def own_tables(values: Settings, *names: str) -> Settings:
        return {
            name: select(readable[name], values).drop(columns=list(values), errors="ignore")
            for name in names
        }

    shown_arms = [
        {"title": arm_title(arm), "answer": answer(arm, results.crossover, results.gains)}
        | {"figure": figure(curves_name(arm)), "class_figure": figure(classes_name(arm))}
        | {"control": arm["control"] not in ("none", "")}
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
                "mistakes": _gallery(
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
        "datasets": [_describe(name, data, spec["credits"]) for name, data in datasets.items()],
        "unfinished": unfinished,
        "missing": results.unfinished.auc.isna().sum(),
        "runs": _runs(finished),
        "cells": finished,
        "notes": _notes(finished, results.filters, datasets),
    }
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=jinja2.select_autoescape(),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    for path in outputs:
        write_text(path, templates.get_template(Path(path).name).render(content))


def _data_url(png: bytes) -> str:
    return f"data:image/png;base64,{base64.b64encode(png).decode()}"


def _gallery(mistakes: pd.DataFrame, dataset: Dataset, pixels: Location) -> list[dict[Any, Any]]:
    array, shown = map_array(pixels), []
    for mistake in mistakes.to_dict("records"):
        picture, file = Image.fromarray(array[dataset.row[mistake["position"]]]), io.BytesIO()
        picture.thumbnail(_THUMBNAIL)
        picture.save(file, "png")
        name = str(dataset.image[mistake["position"]])
        shown.append(mistake | {"name": name, "picture": _data_url(file.getvalue())})
    return shown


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
        notes += [f"{name}: {note}" for note in dataset.notes]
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
