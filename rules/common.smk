# Load the study's plan, and hand each job its part of it.

import atexit
import os
import sys
import time
from contextlib import contextmanager
from functools import cache

# In a checkout, the rules run the code beside them. Snakemake hands scripts our path only
# after their own, where another installed goldcross would win.
if (ROOT / "src").is_dir():
    sys.path.insert(0, str(ROOT / "src"))
    paths = [str(ROOT / "src"), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, paths))

from goldcross.errors import StudyError
from goldcross.files import canonical, read_json
from goldcross.jobs import log_to_terminal, logged_errors
from goldcross.report import PAPER_CSVS, PAPER_TABLES, READABLE_TABLES
from goldcross.study.outlook import outlook, require_room_for_downloads
from goldcross.study.plan import Plan, make_plan
from goldcross.study.resources import cell_memory_mb, cell_threads


@contextmanager
def plain_errors():
    try:
        yield
    except StudyError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(1)


def load_plan():
    if not workflow.is_main_process:
        return Plan.frozen(config)
    log_to_terminal()
    with plain_errors():
        return make_plan(config, ROOT)


STARTED = time.time()
PLAN = load_plan()
RESULTS = PLAN.results
RESOURCES = Path(str(config["resources"])).expanduser()
WORK, LOGS, TABLES = (f"{RESULTS}/{name}" for name in ("work", "logs", "tables"))


def planned_job(stage, wildcards):
    key = wildcards.get("key", "")
    if key not in PLAN.jobs.get(stage, {}):
        raise WorkflowError(f"The study has no '{key}'. Cells are listed by `snakemake -n`.")
    return PLAN.jobs[stage][key]


def planned_spec(stage):
    return lambda wildcards: planned_job(stage, wildcards)["spec"]


def planned_outputs(stage):
    return [path_of({"rule": stage, "key": key}) for key in PLAN.jobs[stage]]


def path_of(source):
    if isinstance(source, list):
        return [path_of(item) for item in source]
    if isinstance(source, str):
        return source
    return str(getattr(rules, source["rule"]).output[0]).replace("{key}", source["key"])


def planned_inputs(stage):
    """A job whose output is current by its fingerprint is not redone for its inputs' sake."""

    def inputs(wildcards):
        paths = {
            name: path_of(source)
            for name, source in planned_job(stage, wildcards)["inputs"].items()
        }
        if not wildcards.get("key") or not is_current(stage, wildcards):
            return paths
        # Building a missing input would make Snakemake redo the job too.
        forced = is_forced(stage, wildcards)
        return {
            name: ancient(path)
            for name, path in paths.items()
            if forced or isinstance(path, list) or Path(path).exists()
        }

    return inputs


def is_current(stage, wildcards):
    output = Path(path_of({"rule": stage, "key": wildcards.key}))
    if stage != "train" or not output.exists():
        return output.exists()
    whole = output.with_name("predictions.npz").exists()
    return whole and canonical(read_json(output)["spec"]) == planned_job(stage, wildcards)["spec"]


def is_forced(stage, wildcards):
    settings = workflow.dag_settings
    names = [*settings.forcerun, *(settings.targets if settings.forcetargets else ())]
    return settings.forceall or any(name == stage or wildcards.key in str(name) for name in names)


@cache
def threads_per_cell():
    return cell_threads((job["spec"] for job in PLAN.jobs["train"].values()), all_cores())


def all_cores():
    return workflow.resource_settings.cores or 1


def due_jobs():
    jobs = workflow.dag.needrun_jobs(exclude_finished=False)
    return [(job.rule.name, job.wildcards.get("key", "")) for job in jobs]


def start():
    print(f"\n{outlook(PLAN, due_jobs(), RESOURCES)}\n", file=sys.stderr)
    with plain_errors():
        require_room_for_downloads(PLAN, due_jobs(), RESOURCES)
    PLAN.freeze()


def finish(folder):
    """Runs at exit, so that it has the last word, and also where there was nothing to do."""
    if workflow.dag is None or workflow.executor_plugin is None:
        return
    os.chdir(folder)
    if workflow.dryrun:
        print(f"\n{outlook(PLAN, due_jobs(), RESOURCES)}", file=sys.stderr)
        return
    for message in logged_errors(RESULTS, since=STARTED):
        print(f"\nError: {message}", file=sys.stderr)
    if not any(workflow.dag.needrun_jobs()):
        PLAN.freeze()
        if any(job.rule.name == "report" for job in workflow.dag.jobs):
            print(f"\n{Path(rules.report.output.answer).read_text('utf-8')}")
            print(f"Report: {folder / rules.report.output.page}")


if workflow.is_main_process:
    atexit.register(finish, Path.cwd())
