"""How a process starts quickly, reports the user's errors, and ends."""

import atexit
import gc
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from types import TracebackType
from typing import NoReturn

from goldcross.base.errors import StudyError
from goldcross.base.files import MAKE_ROOM, is_disk_full


def hide_traceback_of_interrupt() -> None:
    """Ctrl-C reaches Snakemake and each of its jobs, often while they still import libraries."""

    def report(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        if not issubclass(kind, KeyboardInterrupt):
            sys.__excepthook__(kind, error, trace)

    sys.excepthook = report


def end_process(status: int) -> NoReturn:
    """Skip Python's own shutdown, which spends seconds on freeing torch's modules."""
    logging.shutdown()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError):  # The terminal may have closed, or be a file on a full disk.
            stream.flush()
    os._exit(status)


@contextmanager
def no_collecting() -> Iterator[None]:
    """Pause the garbage collector, for work that makes many lasting objects, as imports do."""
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
    """The message for an error that the user can mend, or None for any other error."""
    if is_disk_full(error):
        return f"The disk is full, and no finished work is harmed. {MAKE_ROOM} Then run again."
    if type(error).__name__ == "OutOfMemoryError":  # torch's, which most jobs must not import.
        return (
            "The GPU ran out of memory. If cells share it, add `--profile profiles/gpus`. "
            "If not, use a larger card, or lower `batch_size` under `training`."
        )
    return str(error) if isinstance(error, StudyError) else None
