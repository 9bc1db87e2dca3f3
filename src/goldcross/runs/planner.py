"""Plan a whole study: check it, and list its jobs."""

import re
from collections.abc import Callable
from pathlib import Path

from goldcross.base.errors import StudyError, suggestion
from goldcross.base.files import Settings
from goldcross.jobs.code import code_hashes
from goldcross.jobs.graph import Graph
from goldcross.runs.plan import Plan
from goldcross.runs.state import next_state, state_file
from goldcross.study import grid_plan
from goldcross.study.advice_plan import add_audit, add_decide, add_fit
from goldcross.study.cells import expand
from goldcross.study.file import find_study, read_study
from goldcross.study.inputs import Inputs
from goldcross.study.student_plan import add_trials
from goldcross.study.variants import VARIANT_KEYS, apply_variants, from_config, results_folder

DEFAULTS = {
    "study": "quickstart",
    "resources": "resources",
    "keep_results": False,
    "checkpoint_minutes": 5,
    "cuda": "eager",
}
_CUDA_MODES = ("eager", "graphs", "compiled")
_ADVICE = ("decide", "fit", "audit")
_CONFIG_KEYS = (*DEFAULTS, "only", "budget", *VARIANT_KEYS)


def make_plan(
    config: Settings, root: Path, *, check_students: bool = True, all_goals: bool = False
) -> Plan:
    """`root` is the workflow's folder, with its scripts and built-in studies.

    Snakemake names its targets only after parsing. So with `all_goals`, those of `_ADVICE` are
    planned beside the grid, and a goal's error waits in the plan until that goal is asked for.
    """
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
    if (testbed := file.study.testbed) and all_goals and not only:
        graph.add("simulate", "", testbed.model_dump() | {"study": results.name})
        refusal = f"{file.path} is a testbed, with no images. Use `goldcross run`."
        plan.refusals.update(dict.fromkeys(_ADVICE, refusal))
        return plan
    if check_students and not plan.report_only:
        grid_plan.check_students(file, asked, plan)
    names = {cell.dataset for cell in asked} or file.study.datasets
    inputs = Inputs(graph, file, names, results, resources)

    def add_grid() -> None:
        if not asked:
            instead = "run" if file.study.testbed else "decide"
            problem = f"has no `experiments`, so it has no cells. Try `goldcross {instead}`."
            raise file.error((), problem)
        grid_plan.add_grid(plan, inputs, asked, builtins)

    if only or not all_goals:
        add_grid()
        plan.refusals.update(dict.fromkeys(_ADVICE, "--config only: is for grids alone."))
        return plan
    budget = config.get("budget") and int(config["budget"])
    goals: dict[str, Callable[[], None]] = {"grid": add_grid} if asked else {}
    goals |= {
        "decide": lambda: add_decide(inputs, results.name, budget),
        "fit": lambda: add_fit(inputs),
        "audit": lambda: add_audit(inputs, results.name),
    }
    for goal, add in goals.items():
        try:
            add()
        except StudyError as error:
            plan.refusals[goal] = str(error)
    for name, data in inputs.datasets.items():
        add_trials(graph, data, file.study.student_for(name))
    return plan


def _checked(config: Settings) -> Settings:
    for key in config.keys() - _CONFIG_KEYS:
        raise StudyError(f"--config: unknown key '{key}'. {suggestion(key, _CONFIG_KEYS)}")
    if not re.fullmatch(r"\d*\.?\d+", minutes := str(config["checkpoint_minutes"])):
        raise StudyError(f"--config: checkpoint_minutes must be a number, but is '{minutes}'.")
    if (mode := str(config["cuda"])) not in _CUDA_MODES:
        raise StudyError(f"--config: cuda cannot be '{mode}'. {suggestion(mode, _CUDA_MODES)}")
    if not re.fullmatch(r"None|[1-9]\d{0,8}", budget := str(config.get("budget"))):
        raise StudyError(f"--budget: must be a number of gold labels, but is '{budget}'.")
    return config
