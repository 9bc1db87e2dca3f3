# The start and the end of a run.

import atexit
import json
import time

from goldcross.base.files import RUN_VARIABLE
from goldcross.base.process import end_process
from goldcross.jobs.runner import logged_errors
from goldcross.jobs.locks import claim_folder, record_code, wait_for_other_reports
from goldcross.runs.outlook import outlook, require_nothing_to_fetch, require_room_to_start
from goldcross.jobs.spare import discard_spare

# The stages that end in an answer: the rule that lists its files, and what to call the first.
ANSWERS = {
    "report": ("report", "Report"),
    "simulate": ("simulate", "Report"),
    "advise": ("decision_files", "Page"),
    "export": ("model_files", "Model"),
    "rank": ("audit_files", "Gallery"),
}


def due_jobs():
    """The stage and key of each job that has to run."""
    stages = {name_of(stage): stage for stage in PLAN.jobs}
    jobs = workflow.dag.needrun_jobs(exclude_finished=False)
    return [
        (stages[j.rule.name], j.wildcards.get("key", "")) for j in jobs if j.rule.name in stages
    ]


def local_cores():
    return 0 if machine().cluster or machine().gpu else machine().cores


def start():
    if RIVAL:
        sys.exit(1)
    due = due_jobs()
    if PLAN.report_only:
        with user_errors():
            return require_nothing_to_fetch(due, RESOURCES)
    print(f"\n{outlook(PLAN, due, RESOURCES, local_cores())}\n", file=sys.stderr)
    with user_errors():
        require_room_to_start(PLAN, due, RESOURCES)
        PLAN.freeze(machine())
    for stage, key in due:
        if stage == "train" and is_forced(stage, key):
            discard_spare(PLAN.metrics_file(key))


def finish(folder, started):
    """Runs at exit, so that it has the last word, and also where there was nothing to do."""
    try:
        with user_errors():
            sum_up(folder, started)
    except (SystemExit, KeyboardInterrupt):
        end_process(1)  # Raised at exit, these would print a traceback and set no status.


def sum_up(folder, started):
    if workflow.dag is None or workflow.executor_plugin is None:
        return
    os.chdir(folder)
    if workflow.dryrun:
        print(f"\n{outlook(PLAN, due_jobs(), RESOURCES, local_cores())}", file=sys.stderr)
        return
    if RIVAL:
        cure = "Wait for it, or stop it. `goldcross status` and `goldcross report` work meanwhile."
        print(f"\nError: another run is at work in this folder ({RIVAL}). {cure}", file=sys.stderr)
        return
    for message in logged_errors(RESULTS, since=started):
        print(f"\nError: {message}", file=sys.stderr)
    # A run that stopped before it had a scheduler has not yet found out which jobs are due.
    done = workflow.scheduler is not None and not any(workflow.dag.needrun_jobs())
    if done and not PLAN.report_only:
        PLAN.freeze(machine())
    asked = {job.rule.name for job in workflow.dag.jobs}
    for stage in ANSWERS:
        if stage in PLAN.jobs and name_of(stage) in asked:
            show_answer(stage, folder, done)


def show_answer(stage, folder, done):
    rule_name, title = ANSWERS[stage]
    outputs = getattr(rules, rule_name).output
    first = folder / outputs[0]
    current = has_answer(stage) if stage in RECEIPTS else done
    if not current and first.exists():
        print(f"\nThis run has not replaced {first}, so it may be out of date.", file=sys.stderr)
    if not (current and done):
        return
    print(f"\n{Path(outputs.answer).read_text('utf-8').rstrip()}\n")
    print(f"{title}: {first}")
    if stage == "export":
        fitted = dict(json.loads(PLAN.jobs[stage][""]["spec"])["students"])
        for other in sorted(path for path in first.iterdir() if path.is_dir()):
            if other.name not in fitted:
                print(f"Kept, but no part of this fit: {other}")


def claim():
    """Return where another run is, if one is alive."""
    if workflow.output_settings.dryrun:
        return None
    if PLAN.report_only:
        return wait_for_other_reports()
    # As a module, the locks and marks are also those of the workflow around us.
    alone = workflow.modifier.is_main_snakefile()
    if rival := claim_folder(Path(RESULTS), RESOURCES, clear_snakemakes_locks=alone):
        return rival
    record_code(FILES / "scripts", PLAN.code)
    workflow.register_envvars(*{RUN_VARIABLE}.intersection(os.environ))


if workflow.is_main_process:
    with user_errors():
        RIVAL = claim()
    atexit.register(finish, Path.cwd(), time.time())

if not workflow.modifier.is_main_snakefile():
    # Snakemake runs no `onstart` of a module, so ours joins that of the workflow around it.
    hosts_onstart = workflow._onstart
    workflow._onstart = lambda log: (start(), hosts_onstart(log))
