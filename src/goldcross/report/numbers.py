"""Format counts, scores, intervals and whole tables as text."""

import math
from collections.abc import Callable

import pandas as pd

TextRow = dict[str, str]  # A row of a table for people to read, by column header.

INTERVAL_HEADER = "90% interval"


def text_table(table: pd.DataFrame, describe: Callable[[pd.Series], TextRow]) -> pd.DataFrame:
    """A table for people to read, with one row of text for each row of `table`."""
    return pd.DataFrame([describe(row) for _, row in table.iterrows()], table.index).fillna("")


def count(value: float) -> str:
    """A whole number with thousands separators. Infinity stands for the count `all`."""
    return "all" if value == math.inf else f"{value:,.0f}"


def score(value: float, digits: int = 3, sign: str = "") -> str:
    """A decimal number with a true minus sign, or an empty string for a missing value."""
    return "" if pd.isna(value) else f"{value:{sign}.{digits}f}".replace("-", "\N{MINUS SIGN}")


def signed(value: float) -> str:
    return score(value, sign="+")


def percent(share: float) -> str:
    return "" if pd.isna(share) else f"{share:.0%}"


def between(low: float, high: float, sign: str = "", digits: int = 3) -> str:
    """Such as `0.812 to 0.845`, or an empty string for a missing interval."""
    return " to ".join(filter(None, (score(end, digits, sign) for end in (low, high))))


def with_interval(row: pd.Series, column: str, sign: str = "", digits: int = 3) -> str:
    """Such as `0.830 (0.812 to 0.845)`, from a column and its columns `_low` and `_high`."""
    value = score(row[column], digits, sign)
    ends = between(row[f"{column}_low"], row[f"{column}_high"], sign, digits)
    return f"{value} ({ends})" if value and ends else value


def gold_interval(low: float, high: float, gold_counts: list[int]) -> str:
    """An interval of gold counts, such as `16 to 41` or `under 10 to 41`.

    An end that is 0 or infinite lies outside `gold_counts`. The result is an empty string if the
    interval is missing.
    """
    if pd.isna(low):
        return ""
    outside = {0: f"under {count(min(gold_counts))}", math.inf: f"over {count(max(gold_counts))}"}
    return " to ".join(dict.fromkeys(outside.get(end, count(end)) for end in (low, high)))


def crossover_text(status: str, estimate: float) -> str:
    """The gold count if the crossover was found, and otherwise the side of the grid it lies on."""
    return count(estimate) if status == "found" else status
