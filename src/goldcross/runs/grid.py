"""Plan a study's experiments: their check, their cells, and their report."""

from importlib.util import find_spec
from pathlib import Path

from goldcross.base.catalog import SMALLEST_SIDE, STUDENTS
from goldcross.base.errors import StudyError
from goldcross.base.files import read_json
from goldcross.jobs.graph import Output
from goldcross.jobs.planner import Planner
from goldcross.jobs.spare import holds_result
from goldcross.report.specs import Comparisons
from goldcross.runs.plan import Plan
from goldcross.stages._grid import Grid, cell_job
from goldcross.stages.analyse import plan_analyse
from goldcross.stages.assess_labelers import plan_assess_labelers
from goldcross.stages.check import plan_check
from goldcross.stages.collect import plan_collect
from goldcross.stages.compare import plan_compare
from goldcross.stages.embed import plan_embeddings
from goldcross.stages.features import features_side, plan_features
from goldcross.stages.figures import plan_figures
from goldcross.stages.frozen import plan_frozen_cell
from goldcross.stages.frozen_batch import plan_frozen_batches
from goldcross.stages.gallery import plan_gallery
from goldcross.stages.law import plan_law
from goldcross.stages.look_alikes import plan_look_alikes
from goldcross.stages.report import plan_report
from goldcross.stages.search_start import plan_search_starts
from goldcross.stages.tables import plan_tables
from goldcross.stages.train import plan_cell
from goldcross.study.cells import Cells
from goldcross.study.checks import Needs, check_dataset, check_pool
from goldcross.study.datasets import StudyData
from goldcross.study.departures import departures_from_paper
from goldcross.study.file import StudyFile, read_study
from goldcross.study.selection import select_cells
from goldcross.training.settings import FROZEN, Cell

_STAGES_AFTER_CHECK = (
    *("fetch_labeler", "embed", "prompts", "graded", "control", "picks"),
    *("train", "frozen", "frozen_batch", "collect", "assess_labelers"),
)


def plan_grid(planner: Planner, plan: Plan, asked: Cells, builtins: Path) -> None:
    if not asked:
        instead = "run" if planner.study.testbed else "decide"
        problem = f"has no `experiments`, so it has no cells. Try `goldcross {instead}`."
        raise planner.file.error((), problem)
    needs, cells, leak_checks = dict[str, Needs](), Cells(), list[Output]()
    for name, data in planner.datasets.items():
        own = {cell: experiments for cell, experiments in asked.items() if cell.dataset == name}
        needs[name] = _checked_needs(planner, data, own)
        cells |= (own := data.distinct(own))
        for cell, experiments in own.items():
            plan_one = plan_frozen_cell if cell.recipe == FROZEN else plan_cell
            planner[plan_one(planner, cell)].experiments = experiments
        if own and data.label_settings.searches_for_groups and not plan.report_only:
            leak_checks.append(_plan_leak_check(planner, data, own))

    missing = _leave_out_unselected(plan, cells)
    planned = plan.cells
    grid = Grid(
        [cell for cell in cells if cell.folder in planned],
        missing,
        Comparisons(
            _departures(planner, builtins, len(missing)),
            law=planner.study.compare == "law",
            graded=tuple(planner.study.graded_labelers),
        ),
    )
    frozen = [] if plan.report_only else [cell for cell in grid.cells if cell.recipe == FROZEN]
    batches = plan_frozen_batches(planner, frozen)
    planner.wait_for(plan_collect(planner, grid, batches), look_alikes=leak_checks)
    plan_assess_labelers(planner, grid)
    plan_analyse(planner, grid)
    plan_gallery(planner, grid.datasets)
    plan_compare(planner, grid)
    plan_law(planner, grid)
    plan_tables(planner, grid)
    plan_figures(planner, grid)
    plan_report(planner, grid)

    present = {name: needs[name] for name in grid.datasets}
    checked = plan_check(planner, present, partial=plan.reports.name if plan.only else None)
    for stage in _STAGES_AFTER_CHECK:
        for key in planner.jobs.get(stage, ()):
            planner.wait_for(Output(stage, key), checked=checked)
    if not plan.only:
        plan_search_starts(planner, cells)


def check_students(file: StudyFile, cells: Cells, plan: Plan) -> None:
    """Refuse a student that timm lacks, or that cannot take its data set's size.

    Importing timm takes seconds, so this skips the catalog's students and those with a finished
    cell. Where the launcher has no timm, the student's first job raises the error instead.
    """
    sizes = {name: data.size for name, data in file.study.datasets.items()}
    firsts = {(c.student, sizes[c.dataset], c.recipe == FROZEN): c for c in reversed(cells)}
    for (student, size, is_frozen), cell in firsts.items():
        finished = plan.metrics_file(cell.folder)
        side = features_side(size, student) if is_frozen else size
        known = student in STUDENTS and side >= SMALLEST_SIDE
        tried = known or (finished.exists() and read_json(finished)["spec"]["size"] == size)
        if not tried and find_spec("timm"):
            from goldcross.training.students import check_student

            try:
                check_student(student, side)
            except StudyError as error:
                raise file.error(("experiments", cells[cell][0], "student"), error) from error


def _checked_needs(planner: Planner, data: StudyData, cells: Cells) -> Needs:
    file, used = planner.file, {cell.labeler for cell in cells}
    graded = (planner.labeler(data, name) for name in file.study.graded_labelers if name in used)
    needs = Needs(
        gold=list(dict.fromkeys(cell.n_gold for cell in cells)),
        weak=list(dict.fromkeys(cell.n_weak for cell in cells)),
        validation=any(cell.recipe == "paper" for cell in cells),
        controls=any(cell.has_control for cell in cells),
        labelers=data.labeler_needs(
            {cell.labeler for cell in cells if cell.labeler},
            tiled={cell.labeler for cell in cells if cell.projection == "tile"},
        ),
        grades={labeler.name: labeler.grade for labeler in graded if labeler.grade},
    )
    if data.dataset:
        check_dataset(file.path, data.name, data.dataset, needs)
    else:
        check_pool(file.path, data.name, data.pool_count, needs)
    return needs


def _plan_leak_check(planner: Planner, data: StudyData, cells: Cells) -> Output:
    """No cell starts before this. It reads a labeler's embeddings, or else a student's features."""
    labelers = (planner.labeler(data, cell.labeler) for cell in cells if cell.labeler)
    embeddings = next(filter(None, (plan_embeddings(planner, own) for own in labelers)), None)
    vectors = embeddings or plan_features(planner, data, next(iter(cells)).student)
    checked = plan_look_alikes(planner, data, vectors, grid=True)
    for cell in cells:
        planner.wait_for(cell_job(cell), look_alikes=checked)
    return checked


def _leave_out_unselected(plan: Plan, cells: Cells) -> list[Cell]:
    """Remove the jobs of the cells that are neither selected nor finished, and return the cells."""
    if plan.only is None:
        return []
    selected, jobs = select_cells(cells, plan.only), plan.cells
    missing = [
        cell
        for cell in cells
        if cell not in selected
        and not holds_result(plan.metrics_file(cell.folder), jobs[cell.folder].spec)
    ]
    if len(missing) == len(cells):
        raise StudyError(f"{plan.results}: no cell is finished, so there is nothing to report yet.")
    for cell in missing:
        del plan.jobs[cell_job(cell).rule][cell.folder]
    return missing


def _departures(planner: Planner, builtins: Path, n_missing: int) -> list[str] | None:
    if planner.study.compare != "paper":
        return None
    paper = read_study(builtins / "paper.yaml", builtins).study
    counts = {name: data.count for name, data in planner.datasets.items()}
    departures = departures_from_paper(planner.file, paper, counts)
    return [*departures, f"{n_missing:,} cells still missing"] if n_missing else departures
