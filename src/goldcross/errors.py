"""Errors that the user can mend, and the wording they share."""

from collections.abc import Iterable
from difflib import get_close_matches


class StudyError(ValueError):
    """Bad input. The message names the file, the place and the cure; it needs no traceback."""


def listing(items: Iterable[object], most: int = 8) -> str:
    texts = [str(item) for item in items]
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + rest


def suggestion(word: str, known: Iterable[str]) -> str:
    choices = list(known)
    nearest = get_close_matches(word.lower(), choices, n=1, cutoff=0.5)
    return f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {listing(choices, 15)}."


def refuse(heading: object, problems: list[str], most: int = 100) -> None:
    """Raise one error that lists all the problems, if there are any."""
    if len(problems) == 1:
        raise StudyError(f"{heading}: {problems[0]}")
    if problems:
        rest = [f"and {len(problems) - most:,} more"] if len(problems) > most else []
        raise StudyError("\n  - ".join([f"{heading}:", *problems[:most], *rest]))
