"""What a labeler's noise costs, step by step from the true labels to its own."""

from collections.abc import Iterator

import pandas as pd

from goldcross.analysis.estimates import Scores
from goldcross.analysis.frames import ARM, STUDENT, arms
from goldcross.base.files import Settings

COLUMNS = ["n_weak", "regime", "points", "auc", "against", "step", "low", "high", "projects"]
# Each has one more flaw than the last.
STEPS = ("oracle", "projected", "random", "classwise", "none")
# These flip the task's own labels, and are compared with the labeler's.
ASIDES = ("entrywise", "entrywise-projected")


def controls_of(arm: Settings, scores: Scores) -> dict[str, Scores]:
    """The labeler's arm and its controls, of which some belong to no labeler or projection."""
    same = scores.with_weak.where(
        **{key: arm[key] for key in (*STUDENT, "method", "filter")},
        labeler=[arm["labeler"], ""],
        projection=[arm["projection"], ""],
    )
    return {name: own for name in (*STEPS, *ASIDES) if (own := same.where(control=name))}


def shared_values(controls: dict[str, Scores], column: str) -> list[int]:
    return sorted(set.intersection(*(set(own.cells[column]) for own in controls.values())))


def noise_costs(scores: Scores, coarse: list[list[str]]) -> Iterator[Settings]:
    """`coarse` holds the data set and name of each labeler whose answers are projected."""
    named = (arm | {"control": "none"} for arm, _ in arms(scores.cells) if arm["projection"])
    for values in dict.fromkeys(tuple(arm.values()) for arm in named):
        arm = dict(zip(ARM, values, strict=True))
        controls = controls_of(arm, scores)
        if len(controls) < 2:
            continue
        arm["projects"] = [arm["dataset"], arm["labeler"]] in coarse
        gold_only = scores.where(**{key: arm[key] for key in STUDENT}, n_weak=0)
        labelers = controls.get("none", gold_only.with_weak)
        regime_at = Scores(pd.concat([gold_only.cells, labelers.cells]), scores.noise).regime_at()
        for n_weak in sorted(set(scores.with_weak.cells.n_weak)):
            run = {name: own for name, of in controls.items() if (own := of.where(n_weak=n_weak))}
            if len(run) > 1:
                yield from (arm | row for row in _ladders(run, n_weak, regime_at))


def _ladders(controls: dict[str, Scores], n_weak: int, regime_at: dict) -> Iterator[Settings]:
    """One ladder per regime, on the gold counts and seeds that all the controls have."""
    golds, seeds = (shared_values(controls, column) for column in ("n_gold", "seed"))
    steps = [name for name in STEPS if name in controls]
    before = dict(zip(steps[1:], steps, strict=False))
    before |= dict.fromkeys(ASIDES if "none" in controls else (), "none")
    for regime in ("helps", "tie", "hurts", ""):
        counts = [gold for gold in golds if regime_at.get((gold, n_weak), "") == regime]
        shared = {name: own.where(n_gold=counts, seed=seeds) for name, own in controls.items()}
        for name, own in shared.items() if all(shared.values()) else ():
            row = {"control": name, "n_weak": n_weak, "regime": regime, "points": len(counts)}
            row["auc"] = own.mean().mean
            if name in before and (change := own.minus(shared[before[name]])):
                step = change.mean()
                row |= {"against": before[name], "step": step.mean}
                row["low"], row["high"] = step.bounds
            yield row
