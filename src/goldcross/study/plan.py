"""Plan a whole study: check it, and list its jobs."""

from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path

from goldcross.catalog import SMALLEST_SIDE, STUDENTS, pinned
from goldcross.errors import StudyError, suggestion
from goldcross.files import Settings, fingerprint, read_json, write_json
from goldcross.study.cells import Cell, Cells, expand
from goldcross.study.checks import check_dataset, check_pool
from goldcross.study.code import code_hashes
from goldcross.study.data_plan import DataPlan
from goldcross.study.file import StudyFile, find_study, read_study
from goldcross.study.graph import Graph, Job, Output
from goldcross.study.labeler_plan import LabelerPlan
from goldcross.study.report_plan import add_analysis, add_comparison, add_report
from goldcross.study.state import next_state, state_file
from goldcross.study.variants import VARIANT_KEYS, apply_variants, from_config, results_folder
from goldcross.training.recipes import choose_recipe

_CONFIG_KEYS = ("study", "resources", "keep_results", *VARIANT_KEYS)
_FROZEN = "work/plan.json"
_AFTER_CHECK = ("fetch_labeler", "embed", "prompts", "control", "train", "collect", "assess")
_BYTES_PER_PREDICTION = 150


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
        results = results_folder(config)
        return cls(str(results), read_json(results / _FROZEN), {})


def make_plan(config: Settings, root: Path) -> Plan:
    """`root` is the workflow's folder, with its scripts and built-in studies."""
    for key in config.keys() - _CONFIG_KEYS:
        raise StudyError(f"--config: unknown key '{key}'. {suggestion(key, _CONFIG_KEYS)}")
    builtins = root / "config"
    file = read_study(find_study(str(config["study"]), builtins), builtins, from_config(config))
    apply_variants(file)
    results, resources = results_folder(config), Path(str(config["resources"])).expanduser()
    state = next_state(
        file,
        results,
        code_hashes(root / "scripts"),
        builtin=file.path.parent.samefile(builtins),
        keep_results=str(config["keep_results"]).lower() == "true",
    )
    asked = expand(file)
    _check_students(file, asked, results)

    graph = Graph(state["code"], saved={str(state_file(results)): state})
    datasets, labelers, needs = {}, {}, {}
    for name in dict.fromkeys(cell.dataset for cell in asked):
        cells = {cell: experiments for cell, experiments in asked.items() if cell.dataset == name}
        data = datasets[name] = DataPlan(graph, file, name, results, resources)
        needs[name] = _needs(data, cells)
        if data.dataset:
            check_dataset(file.path, name, data.dataset, needs[name])
        else:
            check_pool(file.path, name, data.most_in_pool, needs[name])
        cells = data.distinct(cells)
        for labeler in dict.fromkeys(cell.labeler for cell in cells if cell.labeler):
            labelers[name, labeler] = LabelerPlan(graph, file, data, labeler, resources)
        for cell, experiments in cells.items():
            _add_cell(graph, file, cell, data, labelers.get((name, str(cell.labeler))))
            graph.jobs["train"][cell.folder]["experiments"] = experiments

    datasets = dict(sorted(datasets.items()))
    add_analysis(graph, asked, datasets, labelers)
    departures = add_comparison(graph, file, datasets, builtins) if file.study.compare else None
    add_report(graph, results.name, datasets, labelers, departures)
    # Any change renames this job's output, which redoes stale jobs even if .snakemake/ is lost.
    spec = {"study": file.path.name, "needs": needs, "jobs": graph.fingerprint()}
    checked = graph.add("check", "#", spec, labels=[data.labels for data in datasets.values()])
    for rule in _AFTER_CHECK:
        for job in graph.jobs.get(rule, {}).values():
            job["inputs"]["checked"] = checked
    return Plan(str(results), graph.jobs, graph.saved)


def _check_students(file: StudyFile, cells: Cells, results: Path) -> None:
    """Importing timm takes seconds, so each student is tried once. Without timm, its jobs do it."""
    sizes = {name: data.size for name, data in file.study.datasets.items()}
    firsts = {(cell.student, sizes[cell.dataset]): cell for cell in reversed(cells)}
    for (student, size), cell in firsts.items():
        finished = results / "cells" / cell.folder / "metrics.json"
        known = student in STUDENTS and size >= SMALLEST_SIDE
        tried = known or (finished.exists() and read_json(finished)["spec"]["size"] == size)
        if not tried and find_spec("timm"):
            from goldcross.training.students import check_student

            try:
                check_student(student, size)
            except StudyError as error:
                raise file.error(("experiments", cells[cell][0], "student"), error) from error


def _needs(data: DataPlan, cells: Cells) -> Settings:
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
        "controls": any(cell.control not in (None, "none") for cell in cells),
        "labelers": labelers,
    }


def _add_cell(
    graph: Graph, file: StudyFile, cell: Cell, data: DataPlan, labeler: LabelerPlan | None
) -> None:
    overrides = file.study.training.model_dump(exclude_none=True)
    recipe = choose_recipe(cell.recipe, cell.student, data.data.augment, overrides)
    weights = _add_weights(graph, cell.student)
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
    }
    inputs = {"labels": data.labels, "pixels": data.pixels, "weak": weak, "weights": weights}
    trained = graph.add("train", cell.folder, settings, **inputs)
    graph.expect(trained, (data.data.sample.test or data.count // 5) * _BYTES_PER_PREDICTION)


def _add_weights(graph: Graph, student: str) -> Output | None:
    if student.endswith(".untrained"):
        return None
    model = pinned(f"timm/{student}")
    spec = {"student": student, "revision": model.revision}
    weights = graph.add("fetch_student", f"{student}-#", spec)
    graph.expect(weights, model.megabytes * 10**6)
    return weights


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
