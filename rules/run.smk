# The start and the end of a run.

import atexit
import time

from goldcross.base.files import RUN_VARIABLE
from goldcross.base.logs import log_to_terminal
from goldcross.base.places import QUIET_VARIABLE
from goldcross.base.process import end_process
from goldcross.jobs.job_logs import logged_failures
from goldcross.jobs.locks import claim_folder, record_code, wait_for_other_reports
from goldcross.jobs.spare import discard_spare
from goldcross.runs.display import WatchedJob
from goldcross.runs.outlook import outlook, require_nothing_to_fetch, require_room_to_start
from goldcross.runs.terminal import QuietTerminal, Terminal


def due_jobs():
    """For each job that has to run: Snakemake's job, and the plan's name for it."""
    stages = {name_of(stage): stage for stage in PLAN.jobs}
    return {
        job: Output(stages.get(job.rule.name, job.rule.name), job.wildcards.get("key", ""))
        for job in workflow.dag.needrun_jobs(exclude_finished=False)
        if not job.is_norun
    }


def describe_outlook():
    cores = 0 if machine().cluster or machine().gpu else machine().cores
    due = list(due_jobs().values())
    return outlook(PLAN, due, RESOURCES, cores, len(cells_to_fit(due)))


def watched(job, name):
    planned = PLAN.jobs.get(name.rule, {}).get(name.key)
    weight = planned.demand.gmacs if planned and planned.demand else 1
    return WatchedJob(name.rule, Path(job.log[0]) if job.log else None, weight or 1)


def start():
    if RIVAL:
        sys.exit(1)
    due = due_jobs()
    jobs = {workflow.dag.jobid(job): watched(job, name) for job, name in due.items()}
    TERMINAL.start(None if PLAN.report_only else describe_outlook(), jobs)
    with user_errors():
        if PLAN.report_only:
            return require_nothing_to_fetch(list(due.values()), RESOURCES)
        require_room_to_start(PLAN, list(due.values()), RESOURCES)
        PLAN.save(machine())
    cells = [name.key for name in due.values() if name.rule == "train"]
    for key in cells:
        if is_forced("train", key):
            discard_spare(PLAN.metrics_file(key))
    for cell in cells_to_fit(due.values()):
        Path(cell.metrics).unlink(missing_ok=True)


def finish(folder, started):
    """Runs at exit, so that it has the last word, and also where there was nothing to do."""
    try:
        with user_errors():
            TERMINAL.stop()
            sum_up(folder, started)
    except (SystemExit, KeyboardInterrupt):
        end_process(1)  # Raised at exit, these would print a traceback and set no status.


def sum_up(folder, started):
    if workflow.dag is None or workflow.executor_plugin is None:
        return TERMINAL.show_snakemakes_output()
    os.chdir(folder)
    if RIVAL:
        cure = "Wait for it, or stop it. `goldcross status` and `goldcross report` work meanwhile."
        return TERMINAL.say(f"\nError: another run is at work in this folder ({RIVAL}). {cure}")
    # A run that stopped before it had a scheduler has not yet found out which jobs are due.
    is_scheduled = workflow.scheduler is not None
    if workflow.dryrun:
        TERMINAL.report_failures({}, done=is_scheduled)
        if is_scheduled:
            TERMINAL.list_jobs([name.rule for name in due_jobs().values()])
            TERMINAL.say(f"\n{describe_outlook()}")
        return
    done = is_scheduled and not any(workflow.dag.needrun_jobs())
    TERMINAL.report_failures(logged_failures(PLAN.results, since=started), done=done)
    if done and not PLAN.report_only:
        PLAN.save(machine())
    asked = {job.rule.name for job in workflow.dag.jobs}
    answers = {"report": ("Report", None), "testbed": ("Report", None)}
    answers |= {stage: (goal.title, goal.files_rule) for stage, goal in goals().items()}
    for stage, (title, files_rule) in answers.items():
        if stage in PLAN.jobs and name_of(stage) in asked:
            show_answer(stage, title, files_rule, folder, done)


def show_answer(stage, title, files_rule, folder, done):
    outputs = getattr(rules, files_rule or stage).output
    first, answer = folder / outputs[0], Path(outputs.answer)
    is_current = has_answer(stage) if files_rule else done
    if not is_current and first.exists():
        TERMINAL.say(f"\nThis run has not replaced {first}, so it may be out of date.")
    if is_current and done:
        TERMINAL.say(f"\n{answer.read_text('utf-8').rstrip()}", stream=sys.stdout, whole=answer)
        TERMINAL.say(f"\n{title}: {first}", stream=sys.stdout)


def claim():
    """Take the working folder for this run. If another run has it, return where that one is."""
    if workflow.output_settings.dryrun:
        return record_code(PLAN.code_hashes, PLAN.sources, replace=False)
    if PLAN.report_only:
        return wait_for_other_reports()
    # As a module, the locks and marks are also those of the workflow around us.
    alone = workflow.modifier.is_main_snakefile()
    if rival := claim_folder(PLAN.results, RESOURCES, clear_snakemakes_locks=alone):
        return rival
    record_code(PLAN.code_hashes, PLAN.sources)
    workflow.register_envvars(*{RUN_VARIABLE}.intersection(os.environ))


def open_terminal():
    if not (quiet_as := os.environ.pop(QUIET_VARIABLE, None)):
        log_to_terminal()
        return Terminal()
    leaves_files = not (RIVAL or workflow.output_settings.dryrun)
    log_file = PLAN.reports / "logs" / "snakemake.log" if leaves_files else None
    return QuietTerminal(log_file, is_a_round=quiet_as == "round")


if workflow.is_main_process:
    with user_errors():
        RIVAL = claim()
        TERMINAL = open_terminal()
    atexit.register(finish, Path.cwd(), time.time())

if not workflow.modifier.is_main_snakefile():
    # Snakemake runs no `onstart` of a module, so ours joins that of the workflow around it.
    hosts_onstart = workflow._onstart
    workflow._onstart = lambda log: (start(), hosts_onstart(log))
