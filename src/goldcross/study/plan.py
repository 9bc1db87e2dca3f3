"""Plan a whole study: check it, and list its jobs."""

import os
import re
import time
from dataclasses import asdict, dataclass, field
from importlib.util import find_spec
from pathlib import Path

from goldcross.catalog import SMALLEST_SIDE, STUDENTS
from goldcross.errors import StudyError, suggestion
from goldcross.files import RUN_VARIABLE, Settings, read_json, write_json
from goldcross.study.cell_plan import add_cell
from goldcross.study.cells import Cell, Cells, expand
from goldcross.study.checks import check_dataset, check_pool
from goldcross.study.code import code_hashes
from goldcross.study.data_plan import DataPlan
from goldcross.study.file import StudyFile, find_study, read_study
from goldcross.study.graph import Graph, Job
from goldcross.study.labeler_plan import LabelerPlan
from goldcross.study.report_plan import Parts, add_reports
from goldcross.study.resources import Machine
from goldcross.study.selection import FINISHED, select_cells
from goldcross.study.state import next_state, state_file
from goldcross.study.variants import VARIANT_KEYS, apply_variants, from_config, results_folder
from goldcross.training.spare import holds_result

DEFAULTS = {
    "study": "quickstart",
    "resources": "resources",
    "keep_results": False,
    "checkpoint_minutes": 5,
}
_CONFIG_KEYS = (*DEFAULTS, "only", *VARIANT_KEYS)
_FROZEN = "work/plan.json"
_AFTER_CHECK = ("fetch_labeler", "embed", "prompts", "control", "train", "collect", "assess")


@dataclass(frozen=True)
class Plan:
    results: str
    jobs: dict[str, dict[str, Job]]
    only: str | None = None
    saved: dict[str, Settings] = field(default_factory=dict)
    code: dict[str, str] = field(default_factory=dict)  # As it is, whatever `keep_results` says.
    machine: Machine | None = None  # Known once frozen.

    @property
    def reports(self) -> str:
        """A report on some of the cells never replaces the whole one."""
        folder = "partial" if self.report_only else "selection"
        return f"{self.results}/{folder}" if self.only else self.results

    @property
    def report_only(self) -> bool:
        return self.only == FINISHED

    def metrics_file(self, key: str) -> Path:
        return Path(self.results, "cells", key, "metrics.json")

    def freeze(self, machine: Machine | None = None) -> None:
        """Save what later runs must remember, and the jobs."""
        for path, content in self.saved.items():
            write_json(path, content)
        frozen = {"jobs": self.jobs, "only": self.only, "machine": machine and asdict(machine)}
        write_json(Path(self.results, _FROZEN), frozen | {"run": os.environ.get(RUN_VARIABLE)})

    @classmethod
    def frozen(cls, config: Settings) -> "Plan":
        """For remote jobs, which parse the workflow again and must scan nothing."""
        results = results_folder(config)
        frozen = read_json(results / _FROZEN)
        if os.environ.get(RUN_VARIABLE) not in (None, frozen["run"]):
            raise StudyError(
                f"{results / _FROZEN} is an earlier run's. Leave out --no-hooks, and in an "
                "`onstart` of your own, call the module's start()."
            )
        machine = frozen["machine"] and Machine(**frozen["machine"])
        return cls(str(results), frozen["jobs"], frozen["only"], machine=machine)


def make_plan(config: Settings, root: Path, *, check_students: bool = True) -> Plan:
    """`root` is the workflow's folder, with its scripts and built-in studies."""
    config = _checked(DEFAULTS | config)
    builtins = root / "config"
    file = read_study(find_study(str(config["study"]), builtins), builtins, from_config(config))
    apply_variants(file)
    results, resources = results_folder(config), Path(str(config["resources"])).expanduser()
    state = next_state(
        file,
        results,
        code_hashes(root / "scripts"),
        from_config(config),
        builtin=file.path.parent.samefile(builtins),
        keep_results=str(config["keep_results"]).lower() == "true",
    )
    graph = Graph(state["code"], saved={str(state_file(results)): state})
    only = None if config.get("only") is None else str(config["only"])
    plan, asked = (
        Plan(str(results), graph.jobs, only, graph.saved, state["actual_code"]),
        expand(file),
    )
    if check_students and not plan.report_only:
        _check_students(file, asked, plan)

    datasets, labelers, needs, cells = {}, {}, {}, Cells()
    for name in sorted({cell.dataset for cell in asked}):
        own = {cell: experiments for cell, experiments in asked.items() if cell.dataset == name}
        data = datasets[name] = DataPlan(graph, file, name, results, resources)
        needs[name] = _needs(data, own)
        if data.dataset:
            check_dataset(file.path, name, data.dataset, needs[name])
        else:
            check_pool(file.path, name, data.most_in_pool, needs[name])
        cells |= (own := data.distinct(own))
        for labeler in dict.fromkeys(cell.labeler for cell in own if cell.labeler):
            labelers[name, labeler] = LabelerPlan(graph, file, data, labeler, resources)
        for cell, experiments in own.items():
            add_cell(graph, file, cell, data, labelers.get((name, str(cell.labeler))))
            graph.jobs["train"][cell.folder]["experiments"] = experiments

    missing = _leave_out_unselected(plan, cells)
    add_reports(graph, file, results.name, builtins, Parts(cells, missing, datasets, labelers))
    present = sorted({cell.dataset for cell in cells.keys() - missing})
    _add_check(graph, plan, file, {name: needs[name] for name in present}, datasets)
    return plan


def _checked(config: Settings) -> Settings:
    for key in config.keys() - _CONFIG_KEYS:
        raise StudyError(f"--config: unknown key '{key}'. {suggestion(key, _CONFIG_KEYS)}")
    if not re.fullmatch(r"\d*\.?\d+", minutes := str(config["checkpoint_minutes"])):
        raise StudyError(f"--config: checkpoint_minutes must be a number, but is '{minutes}'.")
    return config


def _leave_out_unselected(plan: Plan, cells: Cells) -> list[Cell]:
    """Return the cells that are neither selected nor finished."""
    if plan.only is None:
        return []
    selected, jobs = select_cells(cells, plan.only), plan.jobs["train"]
    missing = [
        cell
        for cell in cells
        if cell not in selected
        and not holds_result(plan.metrics_file(cell.folder), jobs[cell.folder]["spec"])
    ]
    if len(missing) == len(cells):
        raise StudyError(f"{plan.results}: no cell is finished, so there is nothing to report yet.")
    for cell in missing:
        del jobs[cell.folder]
    return missing


def _add_check(
    graph: Graph, plan: Plan, file: StudyFile, needs: Settings, datasets: dict[str, DataPlan]
) -> None:
    """Any change renames this job's output, which redoes stale jobs even if .snakemake/ is lost."""
    spec: Settings = {"study": file.path.name, "needs": needs, "jobs": graph.fingerprint()}
    key = "#"
    if plan.only:
        # It may run beside the whole study, whose stamp it must leave alone.
        key, spec["time"] = f"{Path(plan.reports).name}/#", time.time()
    checked = graph.add("check", key, spec, labels=[datasets[name].labels for name in needs])
    for rule in _AFTER_CHECK:
        for job in graph.jobs.get(rule, {}).values():
            job["inputs"]["checked"] = checked


def _check_students(file: StudyFile, cells: Cells, plan: Plan) -> None:
    """Importing timm takes seconds, so each student is tried once. Without timm, its jobs do it."""
    sizes = {name: data.size for name, data in file.study.datasets.items()}
    firsts = {(cell.student, sizes[cell.dataset]): cell for cell in reversed(cells)}
    for (student, size), cell in firsts.items():
        finished = plan.metrics_file(cell.folder)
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
