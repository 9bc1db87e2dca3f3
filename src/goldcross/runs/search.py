"""A search of each of a study's curves, round by round, with the cells that are finished."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from goldcross.analysis.frames import ARM, write_frame
from goldcross.analysis.gains import paired_gains
from goldcross.analysis.search import Depths, Search
from goldcross.base.files import Settings, read_arrays, read_json
from goldcross.base.logs import log
from goldcross.core.crossover import Crossover
from goldcross.core.gains import Gains
from goldcross.core.resampling import influence, resampling_noise
from goldcross.report.words import arm_title, count, interval
from goldcross.runs.plan import Plan


@dataclass
class Curve:
    """One arm at one weak count."""

    spec: Settings
    search: Search
    pairs: dict[int, list[list[Path]]]  # By gold count and seed: its cell's file, and gold only's.
    test_groups: np.ndarray
    depths: Depths = field(default_factory=dict)
    found: Crossover | None = None

    @classmethod
    def load(cls, plan: Plan, key: str, width: float) -> "Curve":
        spec, scouted = (
            json.loads(plan.jobs["scout"][key]["spec"]),
            read_arrays(plan.scout_file(key)),
        )
        pairs = {
            gold: [list(map(plan.metrics_file, pair)) for pair in by_seed]
            for gold, by_seed in zip(scouted["counts"].tolist(), spec["cells"], strict=True)
        }
        seeds = min(map(len, pairs.values()))
        search = Search(sorted(pairs), seeds, float(scouted["start"]), width)
        return cls(spec, search, pairs, scouted["test_groups"])

    def advance(self) -> bool:
        """Take the cells of `depths` as trained, and say whether more are wanted."""
        wanted, self.found = self.search.run(self.depths, self._gains)
        self.depths |= wanted
        return bool(wanted)

    def files(self, depths: Depths) -> list[Path]:
        return [
            file for n, depth in depths.items() for pair in self.pairs[n][:depth] for file in pair
        ]

    def _gains(self, depths: Depths) -> Gains:
        files = self.files(depths)
        saved = (read_arrays(file.with_name("predictions.npz")) for file in files)
        influences = (influence(own["targets"], own["logits"]) for own in saved)
        noise = resampling_noise(influences, self.test_groups)
        return paired_gains(pd.DataFrame(map(read_json, files)), noise).curve("best")


def search(plan: Plan, width: float, make: Callable[[list[Path]], None]) -> str:
    """`make` has the workflow bring these files up to date. Return the answer."""
    make(list(map(plan.scout_file, plan.jobs["scout"])))
    curves = unsettled = [Curve.load(plan, key, width) for key in plan.jobs["scout"]]
    made: set[Path] = set()
    while unsettled := [curve for curve in unsettled if curve.advance()]:
        if new := {file for curve in unsettled for file in curve.files(curve.depths)} - made:
            log.info("The search asks for %d more cells.", len(new))
            make(sorted(new))
            made |= new
    table = Path(plan.results, "search.csv")
    write_frame(
        pd.DataFrame(map(_row, curves)).astype({"after": "Int64", "before": "Int64"}), table
    )
    used = (
        f"This took {len(made):,} of the grid's {len(plan.jobs['train']):,} cells. Table: {table}\n"
        "It assumes that the gain changes sign once. The full grid's interval does not, and can "
        "be wider."
    )
    return "\n\n".join([*map(_answer, curves), used])


def _row(curve: Curve) -> Settings:
    assert curve.found
    row = {key: curve.spec["arm"][key] for key in ARM} | {"n_weak": curve.spec["n_weak"]}
    met = {"narrow_enough": curve.search.narrow_enough(curve.found)}
    return row | asdict(curve.found) | met | {"cells": len(curve.files(curve.depths))}


def _answer(curve: Curve) -> str:
    found, counts = curve.found, curve.search.counts
    assert found
    where = {
        "found": f"at about {count(found.estimate or 0)}",
        "above grid": f"above {count(counts[-1])}",
        "below grid": f"below {count(counts[0])}",
    }[found.status]
    solid = list(curve.search.solid(curve.depths))
    if found.low is None or found.high is None:
        sure = "no interval, with one seed"
    else:
        sure = f"90% interval: {interval(found.low, found.high, solid)}"
    text = f"{arm_title(curve.spec['arm'])}, {curve.spec['n_weak']} weak labels\n"
    text += f"The crossover is {where} gold labels ({sure})."
    if not curve.search.narrow_enough(found):
        text += " No cell of the grid can narrow that as far as asked. Add seeds or test images."
    return text
