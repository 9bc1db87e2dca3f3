"""Search each of a study's curves for its crossover, and train only the cells that narrow it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from goldcross.analysis.frames import write_frame
from goldcross.analysis.gains import paired_gains
from goldcross.analysis.search import Depths, Search
from goldcross.base.files import read_arrays, read_json
from goldcross.base.logs import log
from goldcross.base.records import plain
from goldcross.core.crossover import Crossover
from goldcross.core.gains import Gains
from goldcross.core.resampling import influence, resampling_noise
from goldcross.report.search import SearchResult, search_answer, search_table
from goldcross.runs.plan import Plan
from goldcross.stages import search_start
from goldcross.training.settings import Cell


@dataclass
class Curve:
    """The gains of one arm at one weak count."""

    arm: Cell
    search: Search
    # By gold count, then by seed: the metrics files of the cell and of its gold-only partner.
    pairs: dict[int, list[tuple[Path, Path]]]
    test_groups: np.ndarray
    depths: Depths = field(default_factory=dict)
    found: Crossover | None = None

    @classmethod
    def load(cls, plan: Plan, key: str, width: float) -> Curve:
        spec = TypeAdapter(search_start.Spec).validate_json(plan.jobs["search_start"][key].spec)
        start, pairs = read_arrays(plan.search_start_file(key)), {}
        for count, n_gold, seeds in zip(start["counts"], spec.gold_counts, spec.seeds, strict=True):
            cells = [replace(spec.curve, n_gold=n_gold, seed=seed) for seed in seeds]
            pairs[int(count)] = [
                (plan.metrics_file(cell.folder), plan.metrics_file(cell.gold_only().folder))
                for cell in cells
            ]
        search = Search(sorted(pairs), min(map(len, pairs.values())), float(start["start"]), width)
        return cls(spec.curve, search, pairs, start["test_groups"])

    def advance(self) -> bool:
        """Plan the next round from the cells trained so far. Return whether it needs any more."""
        wanted, self.found = self.search.run(self.depths, self._gains)
        self.depths |= wanted
        return bool(wanted)

    def files(self, depths: Depths) -> list[Path]:
        pairs = (pair for count, depth in depths.items() for pair in self.pairs[count][:depth])
        return [file for pair in pairs for file in pair]

    def result(self) -> SearchResult:
        assert self.found
        cells = len(self.files(self.depths))
        arm = plain(self.arm)
        return SearchResult(arm, self.arm.n_weak, self.search, self.depths, self.found, cells)

    def _gains(self, depths: Depths) -> Gains:
        files = self.files(depths)
        saved = (read_arrays(file.with_name("predictions.npz")) for file in files)
        influences = (influence(own["targets"], own["logits"]) for own in saved)
        noise = resampling_noise(influences, self.test_groups)
        return paired_gains(pd.DataFrame(map(read_json, files)), noise).curve("best")


def search(plan: Plan, width: float, make: Callable[[list[Path]], None]) -> str:
    """Write search.csv, and return the answer. `make` has the workflow bring files up to date."""
    keys = plan.jobs["search_start"]
    make(list(map(plan.search_start_file, keys)))
    curves = unsettled = [Curve.load(plan, key, width) for key in keys]
    trained: set[Path] = set()
    while unsettled := [curve for curve in unsettled if curve.advance()]:
        if new := {file for curve in unsettled for file in curve.files(curve.depths)} - trained:
            log.info("The search asks for %d more cells.", len(new))
            make(sorted(new))
            trained |= new
    results, table = [curve.result() for curve in curves], plan.results / "search.csv"
    write_frame(search_table(results), table)
    return search_answer(results, trained=len(trained), planned=len(plan.cells), table=table)
