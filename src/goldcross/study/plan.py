"""Plan a whole study: check it, and list its jobs."""

from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path

from goldcross.data.builtin import BUILTINS
from goldcross.data.index import hash_cache
from goldcross.errors import StudyError, suggestion
from goldcross.files import Settings, fingerprint, read_json, write_json
from goldcross.study.catalog import REVISIONS
from goldcross.study.cells import Cell, expand
from goldcross.study.checks import check_dataset
from goldcross.study.code import code_hashes
from goldcross.study.data_plan import DataPlan
from goldcross.study.file import StudyFile, find_study, read_study
from goldcross.study.graph import Graph, Job, Output
from goldcross.study.labeler_plan import LabelerPlan
from goldcross.study.state import next_state, state_file
from goldcross.training.recipes import choose_recipe

_CONFIG_KEYS = ("study", "resources", "keep_results")
_FROZEN = "work/plan.json"
_AFTER_CHECK = ("fetch_labeler", "embed", "prompts", "train", "collect", "assess")


@dataclass(frozen=True)
class Plan:
    results: str
    jobs: dict[str, dict[str, Job]]
    saved: dict[str, Settings]

    def freeze(self) -> None:
        """Save what later runs must remember, and the jobs."""
        for path, content in self.saved.items():
            write_json(path, content)
        write_json(Path(self.results, _FROZEN), self.jobs)

    @classmethod
    def frozen(cls, config: Settings) -> "Plan":
        """For remote jobs, which parse the workflow again and must scan nothing."""
        results = Path("results", Path(str(config["study"])).stem)
        return cls(str(results), read_json(results / _FROZEN), {})


def make_plan(config: Settings, root: Path) -> Plan:
    """`root` is the workflow's folder, with its scripts and built-in studies."""
    for key in config.keys() - _CONFIG_KEYS:
        raise StudyError(f"--config: unknown key '{key}'. {suggestion(key, _CONFIG_KEYS)}")
    file = read_study(find_study(str(config["study"]), root / "config"))
    results = Path("results", file.path.stem)
    hashes = hash_cache(Path(str(config["resources"])).expanduser())
    builtin = file.path.parent.samefile(root / "config")
    keep_results = str(config["keep_results"]).lower() == "true"
    state = next_state(
        file, results, code_hashes(root / "scripts"), builtin=builtin, keep_results=keep_results
    )
    asked = expand(file)
    _check_students(file, asked, results)

    graph = Graph(state["code"], saved={str(state_file(results)): state})
    datasets, labelers, needs = {}, {}, {}
    for name in dict.fromkeys(cell.dataset for cell in asked):
        cells = [cell for cell in asked if cell.dataset == name]
        data = datasets[name] = DataPlan(graph, file, name, results, hashes)
        needs[name] = _needs(data, cells)
        if data.dataset:
            check_dataset(file.path, name, data.dataset, needs[name])
        cells = data.distinct(cells)
        for labeler in dict.fromkeys(cell.labeler for cell in cells if cell.labeler):
            labelers[name, labeler] = LabelerPlan(graph, file, data, labeler, hashes)
        for cell in cells:
            _add_cell(graph, file, cell, data, labelers.get((name, str(cell.labeler))))

    labels = [datasets[name].labels for name in sorted(datasets)]
    _add_analysis(graph, list(asked), datasets, labelers, labels)
    _add_report(graph, file, datasets, labelers, labels)
    # Any change renames this job's output, which redoes stale jobs even if .snakemake/ is lost.
    spec = {"study": file.path.name, "needs": needs, "jobs": graph.fingerprint()}
    checked = graph.add("check", "#", spec, labels=labels)
    for rule in _AFTER_CHECK:
        for job in graph.jobs.get(rule, {}).values():
            job["inputs"]["checked"] = checked
    return Plan(str(results), graph.jobs, graph.saved)


def _check_students(file: StudyFile, cells: dict[Cell, str], results: Path) -> None:
    """Importing timm takes seconds, so each student is tried once. Without timm, its jobs do it."""
    sizes = {name: data.size for name, data in file.study.datasets.items()}
    firsts = {(cell.student, sizes[cell.dataset]): cell for cell in reversed(cells)}
    for (student, size), cell in firsts.items():
        finished = results / "cells" / cell.folder / "metrics.json"
        if not (finished.exists() and read_json(finished)["spec"]["size"] == size) and find_spec(
            "timm"
        ):
            from goldcross.training.students import check_student

            try:
                check_student(student, size)
            except StudyError as error:
                raise file.error(("experiments", cells[cell], "student"), error) from error


def _needs(data: DataPlan, cells: list[Cell]) -> Settings:
    labelers = {
        name: labeler.model_dump(include={"covers", "prompts", "negative_prompts", "threshold"})
        | {"tile": any(cell.labeler == name and cell.projection == "tile" for cell in cells)}
        for name, labeler in data.data.labelers.items()
        if any(cell.labeler == name for cell in cells)
    }
    return {
        "gold": list(dict.fromkeys(cell.n_gold for cell in cells)),
        "weak": list(dict.fromkeys(cell.n_weak for cell in cells)),
        "validation": any(cell.recipe == "paper" for cell in cells),
        "labelers": labelers,
    }


def _add_cell(
    graph: Graph, file: StudyFile, cell: Cell, data: DataPlan, labeler: LabelerPlan | None
) -> None:
    overrides = file.study.training.model_dump(exclude_none=True)
    recipe = choose_recipe(cell.recipe, cell.student, data.data.augment, overrides)
    weights = None
    if not cell.student.endswith(".untrained"):
        spec = {"student": cell.student, "revision": REVISIONS.get(f"timm/{cell.student}")}
        weights = graph.add("fetch_student", f"{cell.student}-#", spec)
    weak, weak_labels = labeler.weak_labels(cell) if labeler else (None, None)
    settings = {
        "cell": asdict(cell),
        "recipe": asdict(recipe),
        "size": data.data.size,
        "data": data.seen_by(cell, validation=recipe.patience is not None),
        "pixels": graph.code["pixels"],
        "weak_labels": weak_labels,
        "weights": weights and weights["key"],
    }
    graph.add(
        "train",
        cell.folder,
        settings,
        labels=data.labels,
        pixels=data.pixels,
        weak=weak,
        weights=weights,
    )


def _add_analysis(
    graph: Graph,
    cells: list[Cell],
    datasets: dict[str, DataPlan],
    labelers: dict[tuple[str, str], LabelerPlan],
    labels: list[Output],
) -> None:
    trained = graph.jobs["train"]
    metrics = [Output(rule="train", key=key) for key in trained]
    shared = {"datasets": sorted(datasets), "labels": labels}
    specs = [fingerprint(job["spec"]) for job in trained.values()]
    graph.add("collect", "", shared | {"cells": specs}, metrics=metrics, labels=labels)

    assessed = []
    for (dataset, name), plan in labelers.items():
        own = [cell for cell in cells if (cell.dataset, cell.labeler) == (dataset, name)]
        assessed.append(
            plan.labeler.model_dump(include={"covers", "threshold"})
            | {"dataset": dataset, "labeler": name, "scores": plan.scores}
            | {"projections": list(dict.fromkeys(cell.projection for cell in own))}
            | {"filters": list(dict.fromkeys(["none", *(cell.filter for cell in own)]))}
        )
    scores = [plan.scores for plan in labelers.values()]
    graph.add("assess", "", shared | {"labelers": assessed}, labels=labels, scores=scores)


def _add_report(
    graph: Graph,
    file: StudyFile,
    datasets: dict[str, DataPlan],
    labelers: dict[tuple[str, str], LabelerPlan],
    labels: list[Output],
) -> None:
    names = sorted(datasets)
    graph.add("analyse", "", {"datasets": names}, labels=labels)
    graph.add("tables", "", {})
    graph.add("figures", "", {})
    credits = {
        name: BUILTINS[p.data.builtin].CREDIT for name, p in datasets.items() if p.data.builtin
    }
    described = [
        {"dataset": dataset, "labeler": name, "source": plan.source}
        | plan.labeler.model_dump(include={"templates", "prompts", "threshold"})
        for (dataset, name), plan in labelers.items()
    ]
    spec = {"study": file.path.stem, "datasets": names, "credits": credits, "labelers": described}
    graph.add("report", "", spec, labels=labels, pixels=[datasets[name].pixels for name in names])
