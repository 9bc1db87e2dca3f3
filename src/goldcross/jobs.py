"""What every job shares: its log, its errors and its progress."""

import json
import logging
import shlex
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import TypeVar

from goldcross.errors import StudyError
from goldcross.files import Location, Settings

log = logging.getLogger("goldcross")
Item = TypeVar("Item")

_ERROR_MARK = "\nError: "
_SECONDS_BETWEEN_REPORTS = 20


@contextmanager
def job(log_file: Location, spec: str) -> Iterator[Settings]:
    """Yield the job's settings. All messages go to its log, and ours to the terminal too."""
    with open(log_file, "w", encoding="utf-8", buffering=1) as file:
        logging.basicConfig(stream=file, format="%(asctime)s %(message)s", force=True)
        logging.captureWarnings(True)
        log_to_terminal()
        log.debug("Settings: %s", spec)
        try:
            yield json.loads(spec)
        except StudyError as error:
            file.write(f"{_ERROR_MARK}{error}\n")
            sys.exit(1)
        except Exception:
            log.exception("The job failed unexpectedly.")
            sys.exit(1)


def log_to_terminal() -> None:
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.INFO)
    log.handlers = [terminal]
    log.setLevel(logging.DEBUG)


def logged_errors(folder: Location, since: float) -> list[str]:
    """The distinct messages of the jobs that bad input has stopped."""
    logs = (path for path in Path(folder).rglob("*.log") if path.stat().st_mtime >= since)
    messages = (path.read_text("utf-8").partition(_ERROR_MARK)[2].strip() for path in logs)
    return sorted(set(filter(None, messages)))


def progress(items: Iterable[Item], total: int, title: str) -> Iterator[Item]:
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
    cores = ["--cores", str(threads), *(["--set-threads", f"train={threads}"] * (threads > 1))]
    settings = [f"{key}={config[key]}" for key in config if key != "keep_results"]
    return shlex.join([*launcher, *cores, "--config", *settings, "--force", output])
