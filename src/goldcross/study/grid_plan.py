"""The jobs of a study's experiments: their check, their cells and their report."""

import time
from importlib.util import find_spec
from pathlib import Path

from goldcross.base.catalog import SMALLEST_SIDE, STUDENTS
from goldcross.base.errors import StudyError
from goldcross.base.files import Settings, read_json
from goldcross.jobs.graph import Graph, Output
from goldcross.jobs.spare import holds_result
from goldcross.runs.plan import Plan
from goldcross.study.advice_plan import add_replays, add_scouts
from goldcross.study.cell_plan import add_cell
from goldcross.study.cells import Cells
from goldcross.study.checks import check_dataset, check_pool
from goldcross.study.data_plan import DataPlan
from goldcross.study.file import StudyFile
from goldcross.study.inputs import Inputs
from goldcross.study.labeler_plan import LabelerPlan
from goldcross.study.report_plan import Parts, add_reports
from goldcross.study.selection import select_cells
from goldcross.study.student_plan import add_features
from goldcross.training.settings import Cell

_AFTER_CHECK = ("fetch_labeler", "embed", "prompts", "control", "train", "collect", "assess")


def add_grid(plan: Plan, inputs: Inputs, asked: Cells, builtins: Path) -> None:
    graph, file = inputs.graph, inputs.file
    labelers, needs, cells = {}, {}, Cells()
    checks: dict[str, Output | None] = {}
    for name, data in inputs.datasets.items():
        own = {cell: experiments for cell, experiments in asked.items() if cell.dataset == name}
        needs[name] = _needs(data, own)
        if data.dataset:
            check_dataset(file.path, name, data.dataset, needs[name])
        else:
            check_pool(file.path, name, data.most_in_pool, needs[name])
        cells |= (own := data.distinct(own))
        for labeler in dict.fromkeys(cell.labeler for cell in own if cell.labeler):
            labelers[name, labeler] = inputs.labeler(name, labeler)
        for cell, experiments in own.items():
            add_cell(graph, file, cell, data, labelers.get((name, str(cell.labeler))))
            graph.jobs["train"][cell.folder]["experiments"] = experiments
        if own and not plan.report_only:
            used = [labeler for (dataset, _), labeler in labelers.items() if dataset == name]
            checks |= {name: _add_look_alikes(graph, data, own, used)}

    missing = _leave_out_unselected(plan, cells)
    replays = [] if missing else add_replays(inputs, cells)
    parts = Parts(cells, missing, inputs.datasets, labelers, replays)
    add_reports(graph, file, Path(plan.results).name, builtins, parts)
    graph.jobs["collect"][""]["inputs"]["look_alikes"] = list(filter(None, checks.values()))
    present = sorted({cell.dataset for cell in cells.keys() - missing})
    _add_check(graph, plan, file, {name: needs[name] for name in present}, inputs.datasets)
    if not plan.only:
        add_scouts(inputs, cells)


def _add_look_alikes(
    graph: Graph, data: DataPlan, cells: Cells, labelers: list[LabelerPlan]
) -> Output | None:
    """No cell starts before this check. It reads a labeler's embeddings where there are any."""
    student = next(iter(cells)).student

    def vectors() -> Output:
        embedded = (own.probe_features(student) for own in labelers if own.has_embeddings)
        return next(embedded, None) or add_features(graph, data, student)

    if checked := data.add_look_alikes(graph, vectors, grid=True):
        for cell in cells:
            graph.jobs["train"][cell.folder]["inputs"]["look_alikes"] = checked
    return checked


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


def check_students(file: StudyFile, cells: Cells, plan: Plan) -> None:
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
    used = data.data.with_members({cell.labeler for cell in cells if cell.labeler})
    labelers = {
        name: labeler.asked
        | {"tile": any(cell.labeler == name and cell.projection == "tile" for cell in cells)}
        for name, labeler in data.data.labelers.items()
        if name in used
    }
    return {
        "gold": list(dict.fromkeys(cell.n_gold for cell in cells)),
        "weak": list(dict.fromkeys(cell.n_weak for cell in cells)),
        "validation": any(cell.recipe == "paper" for cell in cells),
        "controls": any(cell.control not in (None, "none") for cell in cells),
        "labelers": labelers,
    }
