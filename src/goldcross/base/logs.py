"""The log that all of goldcross writes to, and progress through long loops."""

import logging
import time
from collections.abc import Iterable, Iterator
from datetime import timedelta

log = logging.getLogger("goldcross")
_SECONDS_BETWEEN_REPORTS = 20


def log_to_terminal() -> None:
    logging.raiseExceptions = False  # A log may be on the very disk that is full.
    terminal = logging.StreamHandler()
    terminal.setLevel(logging.INFO)
    log.handlers = [terminal]
    log.setLevel(logging.DEBUG)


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
