"""The table and the printed answer of `goldcross search`."""

from dataclasses import asdict, dataclass
from pathlib import Path

import pandas as pd

from goldcross.analysis.frames import ARM
from goldcross.analysis.search import Depths, Search
from goldcross.base.records import Row
from goldcross.core.crossover import Crossover
from goldcross.data.draw import Count
from goldcross.report.numbers import gold_interval
from goldcross.report.render import render
from goldcross.report.titles import arm_title


@dataclass(frozen=True)
class SearchResult:
    """The end of the search along one curve, which is one arm at one weak count."""

    arm: Row  # The fields of a `Cell`, with None for a setting that plays no part.
    n_weak: Count
    search: Search
    depths: Depths
    found: Crossover
    cells: int  # The number of cells that this curve used.

    @property
    def title(self) -> str:
        return arm_title({key: "" if self.arm[key] is None else str(self.arm[key]) for key in ARM})

    @property
    def narrow_enough(self) -> bool:
        return self.search.narrow_enough(self.found)

    @property
    def interval(self) -> str:
        """The crossover's interval as text, which is empty with one seed."""
        if self.found.low is None or self.found.high is None:
            return ""
        gold_counts = list(self.search.replicated(self.depths))
        return gold_interval(self.found.low, self.found.high, gold_counts)


def search_table(results: list[SearchResult]) -> pd.DataFrame:
    """The content of `search.csv`, with a row for each curve."""
    return pd.DataFrame(map(_row, results)).astype({"after": "Int64", "before": "Int64"})


def search_answer(results: list[SearchResult], *, trained: int, planned: int, table: Path) -> str:
    """The text to print. The search used `trained` of the grid's `planned` cells."""
    return render("search.txt", results=results, trained=trained, planned=planned, table=table)


def _row(result: SearchResult) -> Row:
    return {
        **{key: result.arm[key] for key in ARM},
        "n_weak": result.n_weak,
        **asdict(result.found),
        "narrow_enough": result.narrow_enough,
        "cells": result.cells,
    }
