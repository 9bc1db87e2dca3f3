# Load the study's plan, and hand each job its part of it.

import os
import sys

# In a checkout, the rules run the code beside them. Snakemake hands scripts our path only
# after their own, where another installed goldcross would win.
if (ROOT / "src").is_dir():
    sys.path.insert(0, str(ROOT / "src"))
    paths = [str(ROOT / "src"), os.environ.get("PYTHONPATH")]
    os.environ.update(PYTHONPATH=os.pathsep.join(filter(None, paths)))

from goldcross.runs.braces import without_braces
from goldcross.stages.environment import ENVIRONMENTS
from goldcross.base.logs import log_to_terminal
from goldcross.base.process import no_collecting, user_errors
from goldcross.base.places import workflow_folder
from goldcross.report import PAPER_CSVS, PAPER_TABLES, READABLE_TABLES
from goldcross.jobs.locks import join_run
from goldcross.runs.plan import Plan
from goldcross.runs.planner import DEFAULTS, make_plan
from goldcross.jobs.spare import holds_result


def load_plan():
    config.update(DEFAULTS | config)
    log_to_terminal()
    with user_errors(), no_collecting():
        if workflow.is_main_process:
            return make_plan(config, FILES, all_goals=True)
        join_run()
        return Plan.frozen(config)


# A module that comes from a URL has no folder, so the installed package's stands in.
FILES = ROOT if ROOT.is_dir() else workflow_folder()
PLAN = load_plan()
RESULTS, REPORTS = PLAN.results, PLAN.reports
RESOURCES = Path(without_braces(os.path.expanduser(str(config["resources"]))))
WORK, LOGS, TABLES = f"{RESULTS}/work", f"{RESULTS}/logs", f"{REPORTS}/tables"
METRICS = [str(PLAN.metrics_file(key)) for key in PLAN.jobs.get("train", ())]
GPU_STAGES = ("embed", "features", "learn", "train")
PREDICTIONS = [str(Path(path).with_name("predictions.npz")) for path in METRICS]


def planned_job(stage, wildcards):
    key = wildcards.get("key", "")
    if key not in PLAN.jobs.get(stage, {}):
        with user_errors():
            PLAN.require({"advise": "decide", "export": "fit", "rank": "audit"}.get(stage, "grid"))
        raise WorkflowError(f"The study has no '{key}'. Cells are listed by `snakemake -n`.")
    return PLAN.jobs[stage][key]


def planned_spec(stage):
    return lambda wildcards: planned_job(stage, wildcards)["spec"]


def goal(last_stage, *outputs):
    """With its stamp, which Snakemake would not make for the sake of outputs that exist."""

    def targets(wildcards):
        inputs = planned_job(last_stage, wildcards)["inputs"]
        return [*outputs, path_of(inputs.get("stamp") or inputs["checked"])]

    return targets


def planned_outputs(*stages):
    jobs = ((stage, key) for stage in stages for key in PLAN.jobs.get(stage, ()))
    return [path_of({"rule": stage, "key": key}) for stage, key in jobs]


def name_of(stage):
    """As a module, our rules may have other names."""
    return getattr(rules, stage).rule.name


def path_of(source):
    if isinstance(source, list):
        return [path_of(item) for item in source]
    if isinstance(source, str):
        return without_braces(source)
    return str(getattr(rules, source["rule"]).output[0]).replace("{key}", source["key"])


def planned_inputs(stage):
    """A job whose output is current by its fingerprint is not redone for its inputs' sake."""

    def inputs(wildcards):
        paths = {
            name: path_of(source)
            for name, source in planned_job(stage, wildcards)["inputs"].items()
        }
        if not wildcards.get("key") or not is_current(stage, wildcards):
            paths |= {"trials": ancient(trials(stage))} if trials(stage) else {}
            checks_gpu = stage in GPU_STAGES and expects_gpu()
            return paths | ({"gpu": ancient(rules.gpu_check.output[0])} if checks_gpu else {})
        # Building a missing input would make Snakemake redo the job too.
        forced = is_forced(stage, wildcards.key)
        return {
            name: ancient(path)
            for name, path in paths.items()
            if forced or all(map(os.path.exists, path if isinstance(path, list) else [path]))
        }

    return inputs


def all_fetches(wildcards):
    with user_errors():
        PLAN.require("grid")
    return planned_outputs("download", "fetch_labeler", "fetch_student")


def labeler_inputs(wildcards):
    """Weights wait for the check of the data, but `prepare` only fetches."""
    preparing = name_of("prepare") in workflow.dag_settings.targets
    return {} if preparing else planned_inputs("fetch_labeler")(wildcards)


def is_current(stage, wildcards):
    output = Path(path_of({"rule": stage, "key": wildcards.key}))
    if stage != "train":
        return output.exists()
    with user_errors():
        return holds_result(output, planned_job(stage, wildcards)["spec"])


def is_forced(stage, key):
    settings, rule_name = workflow.dag_settings, name_of(stage)
    names = [*settings.forcerun, *(settings.targets if settings.forcetargets else ())]
    return settings.forceall or any(
        name == rule_name or f"{key}/" in f"{Path(name).with_suffix('')}/"
        for name in map(str, names)
    )
