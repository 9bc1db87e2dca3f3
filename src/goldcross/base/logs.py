"""The log that all of goldcross writes to, and progress through long loops."""

import logging
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import timedelta

log = logging.getLogger("goldcross")

_MOST_SECONDS_BETWEEN_REPORTS = 20


@dataclass(frozen=True)
class Progress:
    """The message of a log record that says how far a loop has come."""

    title: str
    done: int
    total: int
    seconds_left: float

    def __str__(self) -> str:
        left = timedelta(seconds=round(self.seconds_left))
        return f"{self.title}: {self.done} of {self.total}, {left} left"


def log_to_terminal(handler: logging.Handler | None = None) -> None:
    """Send our messages to `handler`, or else print them line by line."""
    logging.raiseExceptions = False  # A log may be on the very disk that is full.
    if handler is None:
        handler = logging.StreamHandler()
        handler.setLevel(logging.INFO)
    log.handlers = [handler]
    log.setLevel(logging.DEBUG)


def progress[Item](items: Iterable[Item], total: int, title: str) -> Iterator[Item]:
    """Yield the items, and log a `Progress` now and then.

    Reports are frequent at first, for the progress display, and then become rarer, so that a long
    job's log stays short. Only one in every 20 seconds has a level that a plain terminal prints.
    """
    start = reported = printed = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        is_due = now - reported >= min(max(1, (now - start) / 20), _MOST_SECONDS_BETWEEN_REPORTS)
        if is_due or (done == total and reported > start):
            reported, level = now, logging.DEBUG
            if now - printed >= _MOST_SECONDS_BETWEEN_REPORTS:
                printed, level = now, logging.INFO
            log.log(level, Progress(title, done, total, (now - start) * (total - done) / done))
