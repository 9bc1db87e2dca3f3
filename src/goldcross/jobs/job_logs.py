"""A job's log file: how the job writes it, and what the launcher reads from it."""

import logging
import re
from pathlib import Path

from goldcross.base.logs import log

_SPEC_MARK, _ERROR_MARK = "Settings: ", "\nError: "
_LINE = "%(asctime)s %(name)s %(levelname)s %(message)s"
_WARNING = re.compile(r" goldcross WARNING (.*?)(?=^\d{4}-\d\d-\d\d |\Z)", re.DOTALL | re.MULTILINE)
_PROGRESS = re.compile(r"(\w+): (\d+) of (\d+), [^\n]* left\n")  # As `base.logs.Progress` prints.
_TAIL_BYTES = 4096


def start_log(log_file: Path, spec: str) -> None:
    logging.basicConfig(filename=log_file, filemode="w", format=_LINE, encoding="utf-8", force=True)
    logging.captureWarnings(True)
    log.debug("%s%s", _SPEC_MARK, spec)


def log_failure(message: str, level: int) -> None:
    log.log(level, "%s%s", _ERROR_MARK, message)


def logged_failure(log_file: Path, spec: str = "") -> str:
    """The job's error message. It is empty unless the job failed, and had this spec."""
    attempt = _text(log_file).partition(_SPEC_MARK)[2]
    return attempt.partition(_ERROR_MARK)[2].strip() if attempt.startswith(spec) else ""


def logged_failures(folder: Path, since: float) -> dict[str, Path]:
    """Each distinct error message in the logs written since that time, with a log that holds it."""
    logs = sorted(path for path in folder.rglob("*.log") if path.stat().st_mtime >= since)
    return {message: path for path in reversed(logs) if (message := logged_failure(path))}


def logged_warnings(log_file: Path) -> list[str]:
    return [message.strip() for message in _WARNING.findall(_text(log_file))]


def logged_progress(log_file: Path) -> list[tuple[str, int, int]]:
    """The latest reports of progress. Each has its unit, the number done, and the total."""
    try:
        with log_file.open("rb") as file:
            file.seek(max(0, log_file.stat().st_size - _TAIL_BYTES))
            tail = file.read().decode(errors="replace")
    except OSError:  # The job has not started yet.
        return []
    return [(unit, int(done), int(total)) for unit, done, total in _PROGRESS.findall(tail)]


def _text(log_file: Path) -> str:
    return log_file.read_text("utf-8", "replace") if log_file.exists() else ""
