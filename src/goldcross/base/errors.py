"""Errors that the user can mend, and the wording they share."""

from collections.abc import Iterable
from difflib import get_close_matches
from itertools import groupby


class StudyError(ValueError):
    """Bad input. The message names the file, the place and the cure; it needs no traceback."""


def listing(items: Iterable[object], most: int = 8) -> str:
    """The items with commas between them. Beyond the first `most`, they are only counted."""
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def line_numbers(lines: Iterable[int]) -> str:
    """Such as `line 8`, or `lines 8, 13, 42 to 61`."""
    ordered = sorted(set(lines))
    runs = (
        [line for _, line in run] for _, run in groupby(enumerate(ordered), lambda p: p[1] - p[0])
    )
    texts = [f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"line{'s' * (len(ordered) > 1)} {listing(texts)}"


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the known word nearest to a mistyped one, or else lists them all."""
    choices = list(known)
    nearest = get_close_matches(word.lower(), choices, n=1, cutoff=0.5)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {listing(choices, 15)}."


def refuse(heading: object, problems: list[str], most: int = 30) -> None:
    """Raise one error that lists all the problems, if there are any."""
    if len(problems) == 1:
        raise StudyError(f"{heading}: {problems[0]}")
    if problems:
        rest = [f"and {len(problems) - most:,} more"] if len(problems) > most else []
        raise StudyError("\n  - ".join([f"{heading}:", *problems[:most], *rest]))
