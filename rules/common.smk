# Load the study's plan, and hand each job its part of it.

import os
import sys
import time

# In a checkout, the rules run the code beside them. Snakemake hands scripts our path only
# after their own, where another installed goldcross would win.
if (ROOT / "src").is_dir():
    sys.path.insert(0, str(ROOT / "src"))
    paths = [str(ROOT / "src"), os.environ.get("PYTHONPATH")]
    os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, paths)))

from goldcross.base.process import hide_traceback_of_interrupt, no_collecting, user_errors

hide_traceback_of_interrupt()

from goldcross.base.fingerprints import canonical
from goldcross.base.places import workflow_folder
from goldcross.base.plugins import plugin_names
from goldcross.base.records import plain
from goldcross.jobs.graph import Output
from goldcross.jobs.locks import join_run
from goldcross.jobs.spare import holds_result
from goldcross.report import LAW_TABLES, PAPER_CSVS, PAPER_TABLES, READABLE_TABLES
from goldcross.runs.braces import without_braces
from goldcross.runs.display import showing_progress
from goldcross.runs.outlook import FETCHING_STAGES
from goldcross.runs.plan import CELL_STAGES, GRID, PREPARE, Plan, results_of_study
from goldcross.runs.planning import goals, make_plan, read_config
from goldcross.stages import environment, frozen_batch


def load_plan():
    with user_errors(), showing_progress(), no_collecting():
        settings = read_config(config, FILES)
        config["study"] = settings.study  # The jobs read `config`, and a module may not name one.
        if workflow.is_main_process:
            return settings, make_plan(settings, FILES, all_goals=True)
        join_run()
        return settings, Plan.load(results_of_study(settings))


# A module that comes from a URL has no folder, so the installed package's stands in.
FILES = ROOT if ROOT.is_dir() else workflow_folder()
CONFIG, PLAN = load_plan()
RESULTS, REPORTS = str(PLAN.results), str(PLAN.reports)
RESOURCES = Path(without_braces(str(CONFIG.resources_folder)))
WORK, LOGS, TABLES = f"{RESULTS}/work", f"{RESULTS}/logs", f"{REPORTS}/tables"
CELLS = PLAN.cells
# Those of fine-tuned cells. Frozen cells are too many to list, so their batches stand for them.
METRICS = [str(PLAN.metrics_file(key)) for key in PLAN.jobs.get("train", ())]
PREDICTIONS = [str(Path(path).with_name("predictions.npz")) for path in METRICS]
FROZEN_KEY = "[^/]+/[^/]+/frozen[/+]"  # How the key of a frozen cell starts.
GPU_STAGES = ("embed", "features", "fit_train", "train")


def cell_keys(start):
    """A pattern for the keys of a rule's cells. A report on finished cells trains none."""
    return "(?!)" if PLAN.report_only else f"{start}.+"


def planned_job(stage, wildcards):
    key = wildcards.get("key", "")
    if key not in PLAN.jobs.get(stage, {}):
        with user_errors():
            PLAN.require(goals()[stage].name if stage in goals() else GRID)
        raise WorkflowError(f"The study has no '{key}'. Cells are listed by `snakemake -n`.")
    return PLAN.jobs[stage][key]


def planned_spec(stage):
    """A rule's only parameter. It must have the stage's name, which tells the script what to run."""
    return lambda wildcards: planned_job(stage, wildcards).spec


def goal_files(last_stage, *others):
    """The inputs of a target rule: the outputs of its last stage, any others, and the stamp file.

    Snakemake would not make the stamp for the sake of outputs that exist, so it is requested too.
    """

    def files(wildcards):
        stamp = planned_job(last_stage, wildcards).inputs["checked"]
        return [*getattr(rules, last_stage).output, *others, path_of(stamp)]

    return files


def name_of(stage):
    """The name of a stage's rule. A workflow that uses ours as a module may have changed it."""
    return getattr(rules, stage).rule.name


def path_of(source):
    if isinstance(source, list):
        return [path_of(item) for item in source]
    if isinstance(source, str):
        return without_braces(source)
    return str(getattr(rules, source.rule).output[0]).replace("{key}", source.key)


def planned_inputs(stage):
    """A job whose output is current by its fingerprint is not redone for its inputs' sake."""

    def inputs(wildcards):
        if PLAN.machine:
            set_up_node()
        paths = {name: path_of(own) for name, own in planned_job(stage, wildcards).inputs.items()}
        if not wildcards.get("key") or not is_current(stage, wildcards):
            paths |= {"trials": ancient(trials(stage))} if trials(stage) else {}
            checks_gpu = stage in GPU_STAGES and expects_gpu()
            return paths | ({"gpu": ancient(rules.gpu_check.output[0])} if checks_gpu else {})
        # Building a missing input would make Snakemake redo this job too, so those are left out.
        forced = is_forced(stage, wildcards.key)
        return {
            name: ancient(path)
            for name, path in paths.items()
            if forced or all(map(os.path.exists, path if isinstance(path, list) else [path]))
        }

    return inputs


def is_current(stage, wildcards):
    output = Path(path_of(Output(stage, wildcards.key)))
    if stage == "frozen_batch":
        return output.exists() and not unfinished_cells(wildcards.key)
    if stage not in CELL_STAGES:
        return output.exists()
    with user_errors():
        return holds_result(output, planned_job(stage, wildcards).spec)


def is_forced(stage, key):
    settings, rule_name = workflow.dag_settings, name_of(stage)
    names = [*settings.forcerun, *(settings.targets if settings.forcetargets else ())]
    return settings.forceall or any(
        name == rule_name or f"{key}/" in f"{Path(name).with_suffix('')}/"
        for name in map(str, names)
    )


def environment_spec(wildcards):
    """The stages of an environment are those whose rules name its file."""
    name, stages = wildcards.environment, []
    for stage in plugin_names("goldcross.stages"):
        if Path(str(getattr(rules, stage).rule.conda_env)).stem == name:
            stages.append(stage)
    return canonical(plain(environment.Spec(name, stages, time.time())))


def all_fetches(wildcards):
    with user_errors():
        PLAN.require(GRID)
        PLAN.require(PREPARE)
    jobs = (Output(stage, key) for stage in FETCHING_STAGES for key in PLAN.jobs.get(stage, ()))
    return list(map(path_of, jobs))


def labeler_inputs(wildcards):
    """A run checks the data before it fetches a labeler. `prepare` only fetches."""
    preparing = name_of("prepare") in workflow.dag_settings.targets
    return {} if preparing else planned_inputs("fetch_labeler")(wildcards)
