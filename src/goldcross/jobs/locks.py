"""One run at a time in a working folder, even after a kill.

The kernel frees a dead process's file locks, so these cannot go stale as Snakemake's do.
"""

import fcntl
import logging
import os
import shutil
import socket
import sys
import uuid
from contextlib import suppress
from pathlib import Path
from typing import IO

from goldcross.base.errors import StudyError
from goldcross.base.files import PARTIAL, RUN_VARIABLE, read_json, write_json, write_text
from goldcross.jobs.answers import finish_replacements
from goldcross.jobs.code import code_hash, source_fingerprint
from goldcross.jobs.versions import METHOD_PREFIX
from goldcross.labeling.methods import method_names

_FOLDER = Path(".snakemake", "goldcross")
_STAGES_THAT_LOAD_METHODS = ("weak_labels", "frozen", "fit_choose")  # Of those that are kept.
_SOURCES = "all sources"  # The key of the `source_fingerprint` among the recorded hashes.
_held: dict[str, IO[str]] = {}


def claim_folder(results: Path, resources: Path, *, clear_snakemakes_locks: bool) -> str | None:
    """Start a run, and clear up after a killed one. If another is alive, return where it is."""
    _FOLDER.mkdir(parents=True, exist_ok=True)
    record = _FOLDER / "run.txt"
    try:
        _lock("run", fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return record.read_text().partition(" ")[2] if record.exists() else "just starting"
    except OSError:  # This file system has no locks, so Snakemake's own must do.
        return None
    earlier = record.read_text().partition(" ")[0] if record.exists() else ""
    os.environ[RUN_VARIABLE] = run = uuid.uuid4().hex[:12]
    write_text(record, f"{run} process {os.getpid()} on {socket.gethostname()}")
    _wait_for_earlier_jobs()
    finish_replacements(results)
    for name in ("locks", "incomplete") if clear_snakemakes_locks else ():
        shutil.rmtree(_FOLDER.with_name(name), ignore_errors=True)
    # Other folders' runs may be writing to `resources`, so only the last run's own files go.
    left = f"{PARTIAL}{earlier}-*"
    for partial in [
        *results.rglob(left),
        *resources.glob(f"*/{left}"),
        *resources.glob(f"*/*/{left}"),
    ]:
        shutil.rmtree(partial, ignore_errors=True)
    return None


def join_run() -> None:
    """Make later runs wait until this job ends. If one has already started, end now."""
    if run := os.environ.get(RUN_VARIABLE):
        with suppress(OSError):  # This node may mount the folder without locks.
            _lock("jobs", fcntl.LOCK_SH)
        if not (_FOLDER / "run.txt").read_text().startswith(run):
            sys.exit("A later run has taken over this folder, so this job of an earlier one stops.")


def record_code(hashes: dict[str, str], sources: str, *, replace: bool = True) -> None:
    """`sources` is the `source_fingerprint` from before the `hashes` were computed.

    A dry run must not `replace` a record, because a live run's jobs compare their code with it.
    """
    if not replace and (_FOLDER / "code.json").exists():
        return
    unchanged = {_SOURCES: sources} if sources == source_fingerprint() else {}
    write_json(_FOLDER / "code.json", hashes | unchanged)


def recorded_code(sources: str) -> dict[str, str]:
    """The last run's hashes, if it had this `source_fingerprint`. That saves parsing the code."""
    with suppress(OSError, StudyError):
        recorded: dict[str, str] = read_json(_FOLDER / "code.json")
        if recorded.pop(_SOURCES, None) == sources:
            return recorded
    return {}


def require_planned_code(stage: str) -> None:
    """Stop a job whose code has changed during the run. Its result would be filed as the old's."""
    stage = stage.removesuffix("_batch")  # A batch runs the code of its cells' stage.
    if RUN_VARIABLE in os.environ and not recorded_code(source_fingerprint()):
        planned = read_json(_FOLDER / "code.json")
        modules = {stage: f"stages.{stage}"}
        if stage in _STAGES_THAT_LOAD_METHODS:
            modules |= {METHOD_PREFIX + own: f"labeling.methods.{own}" for own in method_names()}
        if any(planned[name] != code_hash(own) for name, own in modules.items() if name in planned):
            raise StudyError("goldcross's code has changed since this run began. Run again.")


def wait_for_other_reports() -> None:
    _FOLDER.mkdir(parents=True, exist_ok=True)
    with suppress(OSError):
        _lock("report", fcntl.LOCK_EX)


def _wait_for_earlier_jobs() -> None:
    try:
        _lock("jobs", fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        logging.getLogger("goldcross").warning(
            "Waiting for the jobs that a killed run has left running; their work is kept. "
            "If you end them, their cells resume from their checkpoints."
        )
        _lock("jobs", fcntl.LOCK_EX)
    _held.pop("jobs").close()


def _lock(name: str, mode: int) -> None:
    if name not in _held:
        _held[name] = (_FOLDER / f"{name}.lock").open("a+")
    fcntl.flock(_held[name], mode)
