"""What every job shares: its log, its errors and its progress."""

import atexit
import gc
import json
import logging
import os
import shlex
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from pathlib import Path
from types import TracebackType
from typing import NoReturn

from goldcross.errors import StudyError
from goldcross.files import MAKE_ROOM, Location, Settings, is_disk_full
from goldcross.runs import join_run, require_planned_code

log = logging.getLogger("goldcross")

_START_MARK, _ERROR_MARK = "Settings: ", "\nError: "
_SECONDS_BETWEEN_REPORTS = 20


def _report_unless_interrupted(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    if not issubclass(kind, KeyboardInterrupt):
        sys.__excepthook__(kind, error, trace)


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


def end_process(status: int) -> NoReturn:
    """Skip Python's own shutdown, which spends seconds on freeing torch's modules."""
    logging.shutdown()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):  # The terminal may have closed, or be a file on a full disk.
            stream.flush()
    os._exit(status)


@contextmanager
def no_collecting() -> Iterator[None]:
    """Around work that makes many objects and little garbage, such as importing torch."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
        if "triton" in sys.modules:  # At exit, it would list its frozen objects as leaks.
            atexit.register(gc.unfreeze)


@contextmanager
def user_errors() -> Iterator[None]:
    """Exit with a message on an error that the user can mend, and quietly on a closed pipe."""
    try:
        yield
        sys.stdout.flush()
    except Exception as error:
        if not (message := explain(error)) and not isinstance(error, BrokenPipeError):
            raise
        try:
            sys.stdout.flush()
        except OSError:  # Python would try again at exit, and print that error too.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if message:
            print(f"Error: {message}", file=sys.stderr)
        sys.exit(1)


def explain(error: Exception) -> str | None:
    """The message for an error that the user can mend."""
    if is_disk_full(error):
        return f"The disk is full, and no finished work is harmed. {MAKE_ROOM} Then run again."
    if type(error).__name__ == "OutOfMemoryError":  # torch's, which most jobs must not import.
        return (
            "The GPU ran out of memory. If cells share it, add `--profile profiles/gpus`. "
            "If not, use a larger card, or lower `batch_size` under `training`."
        )
    return str(error) if isinstance(error, StudyError) else None


def log_to_terminal() -> None:
    logging.raiseExceptions = False  # A log may be on the very disk that is full.
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.INFO)
    log.handlers = [terminal]
    log.setLevel(logging.DEBUG)


def logged_errors(folder: Location, since: float) -> list[str]:
    """The distinct messages of the jobs that have failed."""
    logs = (path for path in Path(folder).rglob("*.log") if path.stat().st_mtime >= since)
    return sorted(set(filter(None, map(logged_failure, logs))))


def logged_failure(log_file: Path, spec: str = "") -> str:
    """How the job failed, if it did, and if it had this spec."""
    text = log_file.read_text("utf-8", "replace") if log_file.exists() else ""
    attempt = text.partition(_START_MARK)[2]
    return attempt.partition(_ERROR_MARK)[2].strip() if attempt.startswith(spec) else ""


def progress[Item](items: Iterable[Item], total: int, title: str) -> Iterator[Item]:
    """Report in whole lines, which stay readable in logs and between parallel jobs."""
    start = reported = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if now - reported >= _SECONDS_BETWEEN_REPORTS:
            reported = now
            left = timedelta(seconds=round((now - start) * (total - done) / done))
            log.info("%s: %d of %d, %s left", title, done, total, left)


def rerun_command(config: Settings, output: str, threads: int) -> str:
    """The command that repeats one cell. The thread count is part of a bit-for-bit repeat."""
    launcher = ["snakemake"] if Path("Snakefile").exists() else ["goldcross", "run"]
    passing = ("keep_results", "only", "checkpoint_minutes")
    settings = [f"{key}={value}" for key, value in config.items() if key not in passing]
    return shlex.join(
        [*launcher, "--cores", str(threads), "--config", *settings, "--force", output]
    )
