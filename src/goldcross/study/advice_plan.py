"""The jobs of `decide`, `fit`, `audit`, a search and the back-test."""

import os
from collections import defaultdict
from dataclasses import asdict, replace

from goldcross.base.catalog import pinned
from goldcross.base.files import Settings
from goldcross.base.fingerprints import fingerprint
from goldcross.jobs.graph import Output
from goldcross.jobs.resources import cell_demand
from goldcross.labeling.methods import PROBE
from goldcross.study.cells import Cells
from goldcross.study.checks import check_labelers
from goldcross.study.data_plan import DataPlan
from goldcross.study.inputs import Inputs
from goldcross.study.report_plan import add_gallery
from goldcross.study.student_plan import add_features, add_weights
from goldcross.training.parts import FINAL
from goldcross.training.recipes import choose_recipe
from goldcross.training.settings import Cell

_FIT_LENGTH = 2 / 3  # Of a cell's, as `fit` trains four students.
_UNFILTERED = {"filter": "none", "projection": "map"}


def add_decide(inputs: Inputs, name: str, budget: int | None) -> None:
    graph, file, advice = inputs.graph, inputs.file, []
    for data in inputs.datasets.values():
        spec, sources = _own_case(inputs, data)
        if not spec["labelers"]:
            raise file.error(("datasets", data.name), "`decide` needs a labeler. Add `labelers`.")
        advice.append(graph.add("weigh", f"{data.name}-#", spec | {"budget": budget}, **sources))
    spec = {
        "study": name,
        "study_folder": os.path.relpath(file.path.parent),
        "datasets": list(inputs.datasets),
        "students": list(map(file.study.student_for, inputs.datasets)),
        "groups": [data.group_columns for data in inputs.datasets.values()],
        "more_labels": [data.data.more_labels for data in inputs.datasets.values()],
        "advice": advice,
    }
    labels = [data.labels for data in inputs.datasets.values()]
    stamp = _stamp(inputs, "decide", spec)
    graph.add("advise", "", spec, advice=advice, labels=labels, stamp=stamp)
    add_gallery(graph, name, inputs.datasets, stamp)


def add_fit(inputs: Inputs) -> None:
    fitted = [_add_model(inputs, data) for data in inputs.datasets.values()]
    cards, learnt = map(list, zip(*fitted, strict=True))
    students = [(name, inputs.file.study.student_for(name)) for name in inputs.datasets]
    spec = {"students": students, "cards": cards}
    pixels, stamp = [data.pixels for data in inputs.datasets.values()], _stamp(inputs, "fit", spec)
    inputs.graph.add("export", "", spec, cards=cards, learnt=learnt, pixels=pixels, stamp=stamp)


def add_audit(inputs: Inputs, name: str) -> None:
    graph, findings = inputs.graph, []
    for data in inputs.datasets.values():
        spec, sources = _own_case(inputs, data)
        findings.append(graph.add("judge", f"{data.name}-#", spec, **sources))
    read = {
        "findings": findings,
        "labels": [data.labels for data in inputs.datasets.values()],
        "pixels": [data.pixels for data in inputs.datasets.values()],
    }
    spec = {"study": name, "datasets": list(inputs.datasets)} | read
    graph.add("rank", "", spec, **read, stamp=_stamp(inputs, "audit", spec))


def add_replays(inputs: Inputs, cells: Cells) -> list[Output]:
    """A job for each arm of `merge`. Recipes share one, as the decision does not see them."""
    if not (backtest := inputs.file.study.backtest):
        return []
    draws: dict[tuple, dict] = defaultdict(dict)
    for cell in cells:
        if cell.method == "merge" and cell.control == "none" and cell.n_gold:
            arm = cell.dataset, cell.student, cell.labeler, cell.filter, cell.projection, cell.draw
            for seed in [cell.seed, *range(backtest.linear_seeds)]:
                draws[arm][cell.n_gold, cell.n_weak, seed] = None
    replays = []
    for (dataset, student, labeler, keep, projection, draw), own in draws.items():
        rule = {"filter": keep, "projection": projection}
        spec, sources = _case(inputs, inputs.datasets[dataset], student, [labeler], rule)
        named = {"dataset": dataset, "student": student, "labeler": labeler, "draw": draw} | rule
        spec |= {"whole": False, "arm": named, "draws": list(own)}
        replays.append(inputs.graph.add("replay", f"{dataset}-{labeler}-#", spec, **sources))
    return replays


def add_scouts(inputs: Inputs, cells: Cells) -> None:
    """For a search: a job for each curve of gains, which is an arm at one weak count."""
    curves: dict[Cell, dict] = defaultdict(lambda: defaultdict(list))
    for cell in sorted(cells, key=lambda cell: cell.seed):
        if cell.n_gold and cell.n_weak and cell.control == "none" and cell.method != PROBE:
            pair = cell.folder, cell.gold_only().folder
            curves[replace(cell, n_gold=0, seed=0)][cell.n_gold].append(pair)
    for arm, by_gold in curves.items():
        data, rule = inputs.datasets[arm.dataset], {"filter": "none", "projection": arm.projection}
        spec, sources = _case(inputs, data, arm.student, [str(arm.labeler)], rule)
        spec |= {"whole": False, "arm": asdict(arm), "n_weak": arm.n_weak}
        spec |= {"counts": list(by_gold), "cells": list(by_gold.values())}
        inputs.graph.add("scout", f"{arm.dataset}-{arm.labeler}-#", spec, **sources)


def _add_model(inputs: Inputs, data: DataPlan) -> tuple[Output, Output]:
    """The card, and the final student."""
    graph, study = inputs.graph, inputs.file.study
    case, sources = _own_case(inputs, data)
    student, size = study.student_for(data.name), data.data.size
    usual = asdict(choose_recipe("fair", student, [], {}))
    overrides = {key: round(_FIT_LENGTH * usual[key]) for key in ("max_epochs", "min_steps")}
    overrides |= study.training.model_dump(exclude_none=True)
    recipe = choose_recipe("fair", student, data.data.augment, overrides)
    trained = {"dataset": data.name, "student": student, "size": size, "recipe": asdict(recipe)}
    weights = add_weights(graph, student)
    read = {"labels": data.labels, "pixels": data.pixels, "weights": weights}
    tested = data.given_test_count
    counts = {"train": data.count - tested, "validation": 0, "test": tested}
    demand = cell_demand(pinned(f"timm/{student}"), recipe, size, counts)

    parts, learnt = [], []
    for number in range(FINAL + 1):
        key = f"{data.name}-{number}-#"
        parts.append(graph.add("choose", key, case | {"part": number}, **sources))
        spec = trained | read | {"number": number, "part": parts[-1]}
        learnt.append(graph.add("learn", key, spec, part=parts[-1], **read))
        graph.expect(learnt[-1], pinned(f"timm/{student}").megabytes * 10**6, demand)
    labelers = {name: inputs.labeler(data.name, name) for name, _ in case["labelers"]}
    spec = trained | {
        "learnt": learnt,
        "sources": {name: plan.source for name, plan in labelers.items()},
        "licences": {name: plan.licence for name, plan in labelers.items()},
    }
    card = graph.add(
        "card", f"{data.name}-#", spec, labels=sources["labels"], parts=parts, learnt=learnt
    )
    return card, learnt[-1]


def _own_case(inputs: Inputs, data: DataPlan) -> tuple[Settings, Settings]:
    """The user's case: all their gold labels, but for a test split that they gave."""
    file, study = inputs.file, inputs.file.study
    labelers = list(dict.fromkeys(study.decision.labeler or data.data.default_labelers))
    for name in labelers:
        file.require_known(("decision", "labeler"), name, data.data.labelers)
    if data.dataset:
        used = data.data.with_members(labelers)
        asked = {name: data.data.labelers[name].asked | {"tile": False} for name in used}
        check_labelers(file.path, data.name, data.dataset, asked)
    spec, sources = _case(inputs, data, study.student_for(data.name), labelers, _UNFILTERED)
    if joined := data.add_look_alikes(inputs.graph, lambda: sources["features"], grid=False):
        sources["labels"] = joined  # The spec holds this same mapping.
    own = {"whole": True, "keep_test": bool(data.data.split.test), "methods": study.decision.method}
    return spec | own, sources


def _case(
    inputs: Inputs, data: DataPlan, student: str, labelers: list[str], rule: Settings
) -> tuple[Settings, Settings]:
    """The settings and inputs that `Case.load` reads."""
    plans = {name: inputs.labeler(data.name, name) for name in labelers}
    sources = {
        "labels": data.labels,
        "features": add_features(inputs.graph, data, student),
        "scores": [plan.scores for plan in plans.values()],
        "probe_features": [plan.probe_features(student) for plan in plans.values()],
    }
    settings = [(name, plan.rule | rule) for name, plan in plans.items()]
    return {"dataset": data.name, "labelers": settings, "sources": sources}, sources


def _stamp(inputs: Inputs, goal: str, spec: Settings) -> Output:
    """A new file with every change, so that no answer stays stale if .snakemake/ is lost."""
    jobs = fingerprint(spec, inputs.graph.code)
    return inputs.graph.add("check", f"{goal}/#", {"needs": {}, "jobs": jobs}, labels=[])
