"""What a run prints. `goldcross` is quiet by default, and a bare `snakemake` prints everything."""

import logging
import os
import re
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from goldcross.base.errors import counted
from goldcross.base.files import MAKE_ROOM, free_bytes
from goldcross.base.logs import log_to_terminal
from goldcross.jobs.job_logs import logged_warnings
from goldcross.runs.display import Display, JobProgress, WatchedJob

_MOST_LINES = 40  # Off a terminal.
_LAST_LINES_SHOWN = 6  # Of a text that is too long. An answer ends with its cautions.
_LINES_KEPT_FOR_THE_END = 3
_MOST_WARNINGS, _MOST_LINES_OF_A_WARNING = 4, 3
_MOST_FAILURES = 3
_NEARLY_FULL_BYTES = 10**6
# Snakemake's words for a job that a signal ended. A shell gives the signal's number plus 128.
_SIGNAL = re.compile(r"died with <Signals\.\w+: (\d+)>|non-zero exit status (13\d|14[0-3])\b")
_INTERRUPTED = "Terminating processes on user request"
_STOPPED = "\nThe run has stopped. The same command goes on from here."


class Terminal:
    """Prints beside Snakemake's own log, which shows each job."""

    def say(self, text: str, *, stream: IO[str] | None = None, whole: Path | None = None) -> None:
        """Print to standard error by default. `whole` is a file that has all of the text."""
        print(text, file=stream or sys.stderr)

    def list_jobs(self, stages: list[str]) -> None:
        """A dry run found jobs of these stages."""

    def start(self, outlook: str | None, jobs: Mapping[int, WatchedJob]) -> None:
        if outlook:
            self.say(f"\n{outlook}\n")

    def stop(self) -> None:
        """The jobs have ended."""

    def report_failures(self, failures: Mapping[str, Path], *, done: bool) -> None:
        """`failures` has each message of a job that failed, with its log."""
        for message, log_file in failures.items():
            self.say(f"\nError: {message}", whole=log_file)
            self.say(f"Log: {log_file}")

    def show_snakemakes_output(self) -> None:
        """Snakemake ran no workflow. It failed early, or was asked for a listing or a report."""


class QuietTerminal(Terminal):
    """Sends the output of Snakemake and of its jobs to a file, and shows a progress display."""

    def __init__(self, log_file: Path | None, *, is_a_round: bool = False) -> None:
        """A run that must leave no file behind has no `log_file`. A search has several rounds."""
        self._log_file, self._is_a_round = log_file, is_a_round
        if log_file:
            log_file.parent.mkdir(parents=True, exist_ok=True)
        self._log = log_file.open("a+b") if log_file else tempfile.TemporaryFile()  # noqa: SIM115
        self._log_start = self._log.tell()
        _redirect_inherited_output(self._log)
        self._display, self._progress = Display(), JobProgress()
        self._lines, self._has_started, self._is_interrupted = 0, False, False
        self._failed_jobs = list[WatchedJob]()
        self._errors, self._warnings = list[str](), set[str]()
        log_to_terminal(self._display)
        logging.getLogger("snakemake.logging").addFilter(self._follow)

    def say(self, text: str, *, stream: IO[str] | None = None, whole: Path | None = None) -> None:
        stream = stream or sys.stderr
        if whole:
            text = shortened(text, self._room(), whole, stream)
        self._lines += text.count("\n") + 1
        print(text, file=stream, flush=True)

    def _room(self) -> int:
        return _MOST_LINES - _LINES_KEPT_FOR_THE_END - self._lines

    def list_jobs(self, stages: list[str]) -> None:
        counts = ", ".join(f"{stage} {count:,}" for stage, count in Counter(sorted(stages)).items())
        listed = f"Jobs to run: {counts}.\nAdd --verbose to list each job, with its reason."
        self.say(listed if stages else "Nothing to be done.", stream=sys.stdout)

    def start(self, outlook: str | None, jobs: Mapping[int, WatchedJob]) -> None:
        if outlook and not self._is_a_round:
            self.say(outlook)
        self._progress.jobs.update(jobs)
        self._has_started = True
        self._display.show(self._progress.bars)

    def stop(self) -> None:
        self._display.hide()

    def report_failures(self, failures: Mapping[str, Path], *, done: bool) -> None:
        if failures:
            # Many cells may fail, each in its own words. The first ones show what is wrong.
            shown = list(failures.items())[:_MOST_FAILURES]
            room = self._room() // len(shown) - 1
            for message, log_file in shown:
                self.say(shortened(f"\nError: {message}", room, log_file, sys.stderr))
                self.say(f"Log: {log_file}")
            if more := len(failures) - len(shown):
                self.say(f"The other jobs' logs have {counted(more, 'more error')}.")
        elif done:
            return
        elif self._errors and not self._is_interrupted:
            self._report_snakemakes_error()
        elif self._has_started:
            self.say(_STOPPED)

    def _report_snakemakes_error(self) -> None:
        """No job has logged a cause, so Snakemake itself failed, or a job could not say why."""
        ended_by = _signal_in("\n".join(self._errors))
        if ended_by == signal.SIGINT:  # Ctrl-C may reach a job before it reaches Snakemake.
            self.say(_STOPPED)
        elif free_bytes(self._log_file or Path()) < _NEARLY_FULL_BYTES:
            self.say(f"\nError: The disk is full. {MAKE_ROOM} Then run again.")
        elif ended_by and self._failed_jobs:
            job = self._failed_jobs[0]
            self.say(f"\nError: A job of the stage {job.stage} was ended by {ended_by.name}.")
            if ended_by == signal.SIGKILL:
                self.say(
                    "The usual cause is too little memory. `--cores 1` runs one job at a time."
                )
            self.say(f"Log: {job.log or self._log_file}")
        else:
            whole = self._log_file or "the output of --verbose"
            self.say(
                shortened(f"\nError: {self._errors[0].strip()}", self._room(), whole, sys.stderr)
            )
            self.say(f"Log: {self._log_file}" if self._log_file else "--verbose shows more.")

    def show_snakemakes_output(self) -> None:
        self._log.seek(self._log_start)
        sys.stderr.write(self._log.read().decode(errors="replace"))

    def _follow(self, record: logging.LogRecord) -> bool:
        """See each of Snakemake's log records, and let all of them pass."""
        event, jobs = getattr(record, "event", None), self._progress.jobs
        if event == "job_info" and (job := jobs.get(vars(record)["jobid"])):
            job.started, job.share = time.monotonic(), 0
        elif event == "job_finished" and (job := jobs.get(vars(record)["job_id"])):
            job.is_finished = True
            self._pass_on_warnings(job.log)
        elif record.levelno >= logging.ERROR:
            self._errors.append(record.getMessage())
            if event == "job_error" and (job := jobs.get(vars(record)["jobid"])):
                self._failed_jobs.append(job)
        elif str(record.msg).startswith(_INTERRUPTED):
            self._is_interrupted = True
        return True

    def _pass_on_warnings(self, log_file: Path | None) -> None:
        if not log_file:
            return
        for warning in logged_warnings(log_file):
            if warning not in self._warnings:
                self._warnings.add(warning)
                if len(self._warnings) <= _MOST_WARNINGS:
                    self.say(shortened(warning, _MOST_LINES_OF_A_WARNING, log_file, sys.stderr))
                elif len(self._warnings) == _MOST_WARNINGS + 1:
                    self.say(f"More warnings are in {self._log_file}")


def shortened(text: str, room: int, whole: Path | str, stream: IO[str]) -> str:
    """Off a terminal, cut a text down to `room` lines, one of which points to the `whole` text."""
    lines, room = text.split("\n"), max(room, 3)
    if len(lines) <= room or stream.isatty():
        return text
    last = min(_LAST_LINES_SHOWN, (room - 1) // 3)
    gap = f"... The whole text is in {whole}"
    return "\n".join([*lines[: room - 1 - last], gap, *lines[len(lines) - last :]])


def _signal_in(errors: str) -> signal.Signals | None:
    found = _SIGNAL.search(errors)
    return signal.Signals(int(found[1] or found[2]) % 128) if found else None


def _redirect_inherited_output(log: IO[bytes]) -> None:
    """Point the process's standard streams at the log, and Python's at the terminal as before.

    Snakemake's logger keeps the old streams, and its jobs inherit them. `print` uses the new ones.
    """
    for name in ("stdout", "stderr"):
        old = getattr(sys, name)
        old.flush()
        terminal = os.fdopen(os.dup(old.fileno()), "w", 1, old.encoding, old.errors)
        setattr(sys, name, terminal)
        os.dup2(log.fileno(), old.fileno())
