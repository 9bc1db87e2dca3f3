"""Load the study's plan, and hand each job its part of it."""

import atexit
import json
import sys
import time
from functools import cache

# In a checkout, the rules run the code beside them. Scripts inherit this path.
if (ROOT / "src").is_dir():
    sys.path.insert(0, str(ROOT / "src"))

from goldcross.errors import StudyError
from goldcross.files import canonical, read_json
from goldcross.jobs import logged_errors
from goldcross.study.plan import Plan, make_plan
from goldcross.study.resources import cell_memory_mb, cell_threads


def load_plan():
    if not workflow.is_main_process:
        return Plan.frozen(config)
    try:
        return make_plan(config, ROOT / "config")
    except StudyError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)


STARTED = time.time()
PLAN = load_plan()
RESULTS = PLAN.results
RESOURCES = Path(str(config["resources"])).expanduser()
WORK, LOGS, TABLES = (f"{RESULTS}/{name}" for name in ("work", "logs", "tables"))


def planned_job(rule, wildcards):
    key = wildcards.get("key", "")
    if key not in PLAN.jobs.get(rule, {}):
        raise WorkflowError(f"The study has no '{key}'. Cells are listed by `snakemake -n`.")
    return PLAN.jobs[rule][key]


def planned_spec(rule):
    return lambda wildcards: planned_job(rule, wildcards)["spec"]


def planned_outputs(rule):
    return [path_of({"rule": rule, "key": key}) for key in PLAN.jobs[rule]]


def path_of(source):
    if isinstance(source, list):
        return [path_of(item) for item in source]
    if isinstance(source, str):
        return source
    return str(getattr(rules, source["rule"]).output[0]).replace("{key}", source["key"])


def planned_inputs(rule):
    """A job whose output is current by its fingerprint is not redone for its inputs' sake."""

    def inputs(wildcards):
        paths = {
            name: path_of(source)
            for name, source in planned_job(rule, wildcards)["inputs"].items()
        }
        if not wildcards.get("key") or not is_current(rule, wildcards):
            return paths
        settings = workflow.dag_settings
        forcing = settings and (settings.forcetargets or settings.forceall or settings.forcerun)
        return {
            name: ancient(path)
            for name, path in paths.items()
            if forcing or isinstance(path, list) or Path(path).exists()
        }

    return inputs


def is_current(rule, wildcards):
    output = Path(path_of({"rule": rule, "key": wildcards.key}))
    if rule != "train" or not output.exists():
        return output.exists()
    whole = output.with_name("predictions.npz").exists()
    return whole and canonical(read_json(output)["spec"]) == planned_job(rule, wildcards)["spec"]


@cache
def threads_per_cell():
    return cell_threads((job["spec"] for job in PLAN.jobs["train"].values()), all_cores())


def all_cores():
    return workflow.resource_settings.cores or 1


def print_answer():
    answer = Path(rules.report.output.answer)
    if answer.exists() and not workflow.dag_settings.targets:
        print(f"\n{answer.read_text('utf-8')}\nReport: {Path(rules.report.output.page).resolve()}")


def print_errors():
    for message in logged_errors(RESULTS, since=STARTED):
        print(f"\nError: {message}", file=sys.stderr)
