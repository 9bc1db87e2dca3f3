"""What every job shares: its log, its errors and its progress."""

import atexit
import json
import logging
import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from goldcross.base.files import Location, Settings, is_disk_full
from goldcross.base.logs import log, log_to_terminal
from goldcross.base.process import (
    _report_unless_interrupted,
    end_process,
    explain,
)
from goldcross.jobs.locks import join_run, require_planned_code

_START_MARK, _ERROR_MARK = "Settings: ", "\nError: "


# Ctrl-C reaches Snakemake and each of its jobs, often while they are still importing libraries.
if "snakemake" in sys.modules:
    sys.excepthook = _report_unless_interrupted


@contextmanager
def job(log_file: Location, spec: str) -> Iterator[Settings]:
    """Yield the job's settings, and end the process afterwards.

    All messages go to the job's log, and ours to the terminal too.
    """
    join_run()
    log_to_terminal()
    status = 0
    try:
        line = "%(asctime)s %(message)s"
        logging.basicConfig(
            filename=log_file, filemode="w", format=line, encoding="utf-8", force=True
        )
        logging.captureWarnings(True)
        log.debug("%s%s", _START_MARK, spec)
        require_planned_code(Path(str(sys.modules["__main__"].__file__)).stem)
        yield json.loads(spec)
    except Exception as error:
        if not (message := explain(error)):
            log.debug("The traceback:", exc_info=True)
            message = f"{type(error).__name__}: {error}\nThis is unexpected. {log_file} has more."
        log.log(
            logging.ERROR if is_disk_full(error) else logging.DEBUG, "%s%s", _ERROR_MARK, message
        )
        status = 1
    atexit._run_exitfuncs()  # Such as multiprocessing's, which frees the locks of progress bars.
    end_process(status)


def logged_errors(folder: Location, since: float) -> list[str]:
    """The distinct messages of the jobs that have failed."""
    logs = (path for path in Path(folder).rglob("*.log") if path.stat().st_mtime >= since)
    return sorted(set(filter(None, map(logged_failure, logs))))


def logged_failure(log_file: Path, spec: str = "") -> str:
    """How the job failed, if it did, and if it had this spec."""
    text = log_file.read_text("utf-8", "replace") if log_file.exists() else ""
    attempt = text.partition(_START_MARK)[2]
    return attempt.partition(_ERROR_MARK)[2].strip() if attempt.startswith(spec) else ""


def rerun_command(config: Settings, output: str, threads: int) -> str:
    """The command that repeats one cell. The thread count is part of a bit-for-bit repeat."""
    launcher = ["snakemake"] if Path("Snakefile").exists() else ["goldcross", "run"]
    passing = ("keep_results", "only", "checkpoint_minutes")
    settings = [f"{key}={value}" for key, value in config.items() if key not in passing]
    return shlex.join(
        [*launcher, "--cores", str(threads), "--config", *settings, "--force", output]
    )
