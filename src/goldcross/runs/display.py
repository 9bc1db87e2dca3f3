"""The progress display. It shows on a terminal only, and leaves nothing behind."""

import logging
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from goldcross.base.logs import Progress, log_to_terminal
from goldcross.jobs.duration import duration
from goldcross.jobs.job_logs import logged_progress

_SECONDS_BEFORE_AN_ESTIMATE = 3


@dataclass(frozen=True)
class Bar:
    title: str
    share: float  # Of the work that is done, from 0 to 1.
    count: str  # Such as `3 of 24`.
    seconds_left: float | None = None


class Display(logging.Handler):
    """Shows bars, and prints our log's other messages above them."""

    def __init__(self) -> None:
        super().__init__()
        self.console = Console(stderr=True, highlight=False, markup=False, emoji=False)
        self._live: Live | None = None
        self._loop: Progress | None = None

    def show(self, bars: Callable[[], Iterable[Bar]]) -> None:
        """Draw what `bars` returns, twice a second, until `hide` is called."""
        self.hide()
        if self.console.is_interactive:
            self._live = Live(
                get_renderable=lambda: _table(bars()),
                console=self.console,
                refresh_per_second=2,
                transient=True,
                redirect_stdout=False,
            )
            self._live.start()

    def hide(self) -> None:
        if self._live:
            self._live.stop()
        self._live = self._loop = None

    def emit(self, record: logging.LogRecord) -> None:
        if not isinstance(loop := record.msg, Progress):
            if record.levelno >= logging.INFO:
                self.console.print(record.getMessage(), soft_wrap=True)
        elif loop.done == loop.total:
            self.hide()
        else:
            if not self._live:
                self.show(self._loop_bars)
            self._loop = loop

    def _loop_bars(self) -> list[Bar]:
        if not (loop := self._loop):
            return []
        count = f"{loop.done:,} of {loop.total:,}"
        return [Bar(loop.title, loop.done / loop.total, count, loop.seconds_left)]


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show the progress of the loops that run in this process."""
    log_to_terminal(display := Display())
    try:
        yield
    finally:
        display.hide()


@dataclass
class WatchedJob:
    stage: str
    log: Path | None
    weight: float = 1  # Its work, against that of the stage's other jobs.
    started: float | None = None
    is_finished: bool = False
    share: float = 0
    count: str = ""

    @property
    def is_running(self) -> bool:
        return self.started is not None and not self.is_finished

    def read_progress(self) -> None:
        # A job may run a short loop within its long one, as validation does within training.
        if self.log and (reports := logged_progress(self.log)):
            unit, done, total = max(reports, key=lambda report: (report[2], report[1]))
            self.share, self.count = max(self.share, done / total), f"{unit} {done:,} of {total:,}"


@dataclass
class JobProgress:
    """The state of a run's jobs, by Snakemake's number for each."""

    jobs: dict[int, WatchedJob] = field(default_factory=dict)
    # By stage, when its first progress was seen, and the share that was done then.
    _first_seen: dict[str, tuple[float, float]] = field(default_factory=dict)

    def bars(self) -> list[Bar]:
        """One for each stage that has begun and not ended, and one for the whole run."""
        jobs = list(self.jobs.values())
        begun = {job.stage for job in jobs if job.started is not None}
        stages = sorted(begun.intersection(job.stage for job in jobs if not job.is_finished))
        bars = [self._bar(stage, [job for job in jobs if job.stage == stage]) for stage in stages]
        finished = sum(job.is_finished for job in jobs)
        return [*bars, Bar("all jobs", finished / max(len(jobs), 1), _count(jobs))]

    def _bar(self, stage: str, jobs: list[WatchedJob]) -> Bar:
        for job in jobs:
            if job.is_running:
                job.read_progress()
        done = sum(job.weight * (1 if job.is_finished else job.share) for job in jobs)
        share = done / sum(job.weight for job in jobs)
        count = jobs[0].count if len(jobs) == 1 and jobs[0].count else _count(jobs)
        running = any(job.is_running for job in jobs)
        return Bar(stage, share, count, self._seconds_left(jobs, share) if running else None)

    def _seconds_left(self, jobs: list[WatchedJob], share: float) -> float | None:
        now = time.monotonic()
        if any(job.is_finished for job in jobs):
            since, share_then = min(job.started for job in jobs if job.started is not None), 0.0
        elif share:  # The time that the first jobs took to start says nothing about their pace.
            since, share_then = self._first_seen.setdefault(jobs[0].stage, (now, share))
        else:
            return None
        if share <= share_then or now - since < _SECONDS_BEFORE_AN_ESTIMATE:
            return None
        return (now - since) * (1 - share) / (share - share_then)


def _count(jobs: list[WatchedJob]) -> str:
    return f"{sum(job.is_finished for job in jobs):,} of {len(jobs):,}"


def _time_left(seconds: float | None) -> str:
    if seconds is None:
        return ""
    return "under 1 min left" if seconds < 60 else f"about {duration(seconds)} left"


def _table(bars: Iterable[Bar]) -> Table:
    table = Table.grid(padding=(0, 2))
    table.add_column(min_width=15)
    for bar in bars:
        left = _time_left(bar.seconds_left)
        table.add_row(Text(bar.title), ProgressBar(1, bar.share, width=20), Text(bar.count), left)
    return table
