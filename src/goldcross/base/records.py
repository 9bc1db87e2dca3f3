"""Typed records, and their form in JSON."""

from dataclasses import field, fields, is_dataclass
from typing import Any

# One value of a table, and one row of a table by its column names.
Value = str | int | float | bool | None
Row = dict[str, Value]

_OMIT_DEFAULT = "omit default"


def optional[T](default: T) -> T:
    """A dataclass field that `plain` leaves out for as long as it has this default.

    A new setting that is declared so changes no fingerprint of a study that does not use it.
    """
    return field(default=default, metadata={_OMIT_DEFAULT: True})


def plain(value: Any) -> Any:
    """The value as JSON holds it, with each dataclass as a dictionary of its fields."""
    if isinstance(value, str | int | float | None):
        return value
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if is_dataclass(value):
        return {
            own.name: plain(getattr(value, own.name))
            for own in fields(value)
            if not (own.metadata.get(_OMIT_DEFAULT) and getattr(value, own.name) == own.default)
        }
    return value
