"""Run one job for Snakemake: open its log, call its stage's `run`, and report its error."""

import atexit
import gc
import logging
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn, get_type_hints

from pydantic import TypeAdapter

from goldcross.base.files import is_disk_full
from goldcross.base.logs import log, log_to_terminal
from goldcross.base.process import end_process, explain, hide_traceback_of_interrupt
from goldcross.jobs.config import Config
from goldcross.jobs.job_logs import log_failure, start_log
from goldcross.jobs.locks import join_run, require_planned_code
from goldcross.jobs.stage import Job

# A short job spends most of its time on imports, which make many objects and little garbage.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def run_job(snakemake: Any) -> NoReturn:
    """`snakemake` is the object that Snakemake gives to a rule's script.

    A rule has one parameter, whose name is the stage and whose value is the spec. The rule's own
    name will not do, because a workflow that uses ours as a module may change it.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    hide_traceback_of_interrupt()
    join_run()
    log_to_terminal()
    ((stage, spec_json),) = snakemake.params.items()
    status = 0
    try:
        start_log(Path(snakemake.log[0]), spec_json)
        require_planned_code(stage)
        _run_stage(stage, spec_json, snakemake)
    except Exception as error:
        if not (message := explain(error)):
            log.debug("The traceback:", exc_info=True)
            message = f"{type(error).__name__}: {error}\nThis is unexpected. The log has more."
        # The launcher reads the message from the log, unless the disk had no room for it.
        log_failure(message, logging.ERROR if is_disk_full(error) else logging.DEBUG)
        status = 1
    atexit._run_exitfuncs()  # Such as multiprocessing's, which frees the locks of progress bars.
    end_process(status)


def _run_stage(stage: str, spec_json: str, snakemake: Any) -> None:
    module = import_module(f"goldcross.stages.{stage}")
    job = Job(
        key=snakemake.wildcards.get("key", ""),
        spec_json=spec_json,
        outputs=list(map(Path, snakemake.output)),
        named_outputs={
            name: Path(path) for name, path in snakemake.output.items() if isinstance(path, str)
        },
        config=Config.parse(snakemake.config),
        threads=snakemake.threads,
        gpu_mb=snakemake.resources.get("gpu", 0) and snakemake.resources.get("gpu_mb", 0),
    )
    # An input that `run` does not name is one that the job only had to wait for.
    wanted = get_type_hints(module.run)
    inputs = {
        name: list(map(Path, paths)) if isinstance(paths, list) else Path(paths)
        for name, paths in snakemake.input.items()
        if name in wanted and (paths or wanted[name] == list[Path])
    }
    module.run(job, TypeAdapter(module.Spec).validate_json(spec_json), **inputs)
