"""Plan a whole study: read it, check it, and list its jobs."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

import yaml

from goldcross.base.plugins import load_plugins
from goldcross.base.records import plain
from goldcross.jobs.code import source_fingerprint
from goldcross.jobs.config import Config
from goldcross.jobs.graph import Output
from goldcross.jobs.locks import recorded_code
from goldcross.jobs.planner import Planner
from goldcross.jobs.stage import Goal
from goldcross.jobs.versions import current_code, identities
from goldcross.runs import grid
from goldcross.runs.plan import GRID, PICKING, PREPARE, Plan, results_of_study, variant_of
from goldcross.runs.state import next_state, state_file
from goldcross.stages._encoders import plan_encoders
from goldcross.stages.check import plan_stamp
from goldcross.stages.pick_pool import plan_pick_pool
from goldcross.stages.testbed import plan_testbed
from goldcross.stages.try_student import plan_student_trials
from goldcross.study.cells import expand
from goldcross.study.file import find_study, read_study
from goldcross.study.variants import apply_variants


@cache
def goals() -> dict[str, Goal]:
    """The goals beside the grid, each under the name of its last stage."""
    stages = load_plugins("goldcross.stages")
    return {name: module.GOAL for name, module in stages.items() if hasattr(module, "GOAL")}


def read_config(given: Mapping[str, object], root: Path) -> Config:
    """`given` holds the keys of `--config`, which replace those of the workflow's config.yaml."""
    return Config.parse({**yaml.safe_load((root / "config/config.yaml").read_bytes()), **given})


def make_plan(
    config: Config, root: Path, *, check_students: bool = True, all_goals: bool = False
) -> Plan:
    """Plan the study's grid. `root` is the workflow's folder, which has the built-in studies.

    Snakemake names its targets only after it has parsed the workflow. So with `all_goals`, every
    goal is planned, and a goal's error waits in the plan until that goal is asked for.
    """
    builtins, results = root / "config", results_of_study(config)
    variant = variant_of(config).given()
    file = read_study(find_study(config.study, builtins), builtins, variant)
    apply_variants(file)
    sources = source_fingerprint()
    code = current_code(recorded_code(sources))
    state = next_state(
        file,
        results,
        identities(code),
        variant,
        builtin=file.path.parent.samefile(builtins),
        keep_results=config.keep_results,
    )
    cells = expand(file)
    hashes = {name: own.hash for name, own in code.items()}
    plan = Plan(results, {}, config.only, code_hashes=hashes, sources=sources, study_file=file)
    if check_students and not plan.report_only:
        grid.check_students(file, cells, plan)
    planner = Planner(
        file,
        config,
        results,
        {cell.dataset for cell in cells} or file.study.datasets,
        jobs=plan.jobs,
        code=state.code,
        outdated_students=state.outdated_students,
    )
    plan.state_files[state_file(results)] = plain(state)
    for data in planner.datasets.values():
        if data.split_to_save is not None:
            plan.state_files[data.saved_split] = data.split_to_save

    others = [goal.name for goal in goals().values()]
    if config.only or not all_goals:
        grid.plan_grid(planner, plan, cells, builtins)
        plan.refusals.update(dict.fromkeys(others, "--config only: is for grids alone."))
    elif file.study.testbed:
        plan_testbed(planner)
        refusal = f"{file.path} is a testbed, with no images. Use `goldcross run`."
        plan.refusals.update(dict.fromkeys(others, refusal))
    else:
        if cells:
            with plan.keeping_refusal(GRID):
                grid.plan_grid(planner, plan, cells, builtins)
        # A grid draws from the whole pool, and so does a student. The head needs only a sample.
        if (size := config.pool or file.study.decision.pool) != "all" and not config.student:
            planner.datasets = {name: own.bounded(size) for name, own in planner.datasets.items()}
        for goal in goals().values():
            with plan.keeping_refusal(goal.name):
                _plan_goal(planner, goal)
        for data in planner.datasets.values():
            plan_student_trials(planner, data)
            with plan.keeping_refusal(PREPARE):
                plan_encoders(planner, data)
            if not data.builtin:
                with plan.keeping_refusal(PICKING):
                    plan_pick_pool(planner, data)
    plan.datasets.update(planner.datasets)
    return plan


def _plan_goal(planner: Planner, goal: Goal) -> None:
    earlier = set(planner.jobs)
    goal.plan(planner)
    # An answer's path holds no fingerprint, so a stamp has to show Snakemake that it is stale.
    new = sorted(planner.jobs.keys() - earlier)
    answers = [Output(stage, "") for stage in new if "" in planner.jobs[stage]]
    stamp = plan_stamp(planner, goal.name, answers)
    for answer in answers:
        planner.wait_for(answer, checked=stamp)
