"""`--config only=…`: train some of a study's cells, or none, and report on those that are done."""

import re

from goldcross.base.errors import StudyError, suggestion
from goldcross.study.cells import Cells
from goldcross.training.settings import Cell

FINISHED = "finished"
_FIELDS = {"gold": "n_gold", "weak": "n_weak"} | {
    name: name for name in Cell.__dataclass_fields__ if not name.startswith("n_")
}
_KEYS = ["experiment", *_FIELDS]


def select_cells(cells: Cells, only: str) -> set[Cell]:
    """The cells that `only`, of the form `key:value,…`, selects, with their gold-only partners.

    A key that is given twice matches either value.
    """
    if only == FINISHED:
        return set()
    wanted: dict[str, set[str]] = {}
    for term in re.split(r"\s*,\s*", only.strip()):
        key, _, value = (word.strip() for word in term.replace("=", ":").lower().partition(":"))
        if not value:
            raise _error(f"'{term}' must be `key:value`, as in student:resnet50,seed:0.")
        if key not in _KEYS:
            raise _error(f"unknown key '{key}'. {suggestion(key, _KEYS)}")
        known = sorted({word for cell in cells for word in _words(cell, cells[cell], key)})
        if value not in known:
            raise _error(f"no cell has the {key} '{value}'. {suggestion(value, known)}")
        wanted.setdefault(key, set()).add(value)
    chosen = {
        cell
        for cell, experiments in cells.items()
        if all(values & _words(cell, experiments, key) for key, values in wanted.items())
    }
    if not chosen:
        raise _error(f"no cell has all of {only}. Leave one out.")
    return chosen | ({cell.gold_only() for cell in chosen} & cells.keys())


def _words(cell: Cell, experiments: list[str], key: str) -> set[str]:
    """The values of this key that match the cell. A student also matches without its tag."""
    if key == "experiment":
        return {name.lower() for name in experiments}
    value = getattr(cell, _FIELDS[key])
    words = set() if value is None else {str(value).lower()}
    return words | {cell.student.lower().partition(".")[0]} if key == "student" else words


def _error(problem: str) -> StudyError:
    return StudyError(f"--config only: {problem}")
