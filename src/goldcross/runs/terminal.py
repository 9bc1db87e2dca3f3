"""What a run prints. `goldcross` is quiet by default, and a bare `snakemake` prints everything."""

import logging
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import IO

from goldcross.base.files import MAKE_ROOM, free_bytes
from goldcross.base.logs import log_to_terminal
from goldcross.jobs.job_logs import logged_warnings
from goldcross.runs.display import Display, JobProgress, WatchedJob

_MOST_LINES = 40  # Off a terminal.
_LAST_LINES_SHOWN = 6  # Of a text that is too long. An answer ends with its cautions.
_LINES_KEPT_FOR_THE_END = 3
_MOST_WARNINGS = 4
_NEARLY_FULL_BYTES = 10**6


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
        self._lines, self._has_started = 0, False
        self._errors, self._warnings = list[str](), set[str]()
        log_to_terminal(self._display)
        logging.getLogger("snakemake.logging").addFilter(self._follow)

    def say(self, text: str, *, stream: IO[str] | None = None, whole: Path | None = None) -> None:
        lines, stream = text.split("\n"), stream or sys.stderr
        room = max(2, _MOST_LINES - _LINES_KEPT_FOR_THE_END - self._lines)
        if whole and len(lines) > room and not stream.isatty():
            last = min(_LAST_LINES_SHOWN, room // 3)
            gap = f"... The whole text is in {whole}"
            lines = [*lines[: room - 1 - last], gap, *lines[len(lines) - last :]]
        self._lines += len(lines)
        print("\n".join(lines), file=stream, flush=True)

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
            super().report_failures(dict(list(failures.items())[:3]), done=done)
            if len(failures) > 3:
                self.say(f"{len(failures) - 3:,} more errors are in the other jobs' logs.")
        elif self._errors and not done:
            if free_bytes(self._log_file or Path()) < _NEARLY_FULL_BYTES:
                self.say(f"\nError: The disk is full. {MAKE_ROOM} Then run again.")
                return
            self.say(f"\nError: {self._errors[0].strip()}", whole=self._log_file)
            self.say(f"Log: {self._log_file}" if self._log_file else "--verbose shows more.")
        elif self._has_started and not done:
            self.say("\nThe run has stopped. The same command goes on from here.")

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
        return True

    def _pass_on_warnings(self, log_file: Path | None) -> None:
        for warning in logged_warnings(log_file) if log_file else ():
            if warning not in self._warnings:
                self._warnings.add(warning)
                if len(self._warnings) <= _MOST_WARNINGS:
                    self.say(warning)
                elif len(self._warnings) == _MOST_WARNINGS + 1:
                    self.say(f"More warnings are in {self._log_file}")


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
