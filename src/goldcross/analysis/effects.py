"""What a filter, a projection, a recipe or a method does to the gain, in each regime."""

from collections.abc import Iterator

from goldcross.analysis.estimates import Scores
from goldcross.analysis.frames import ARM, arms
from goldcross.base.files import Settings

COLUMNS = ["setting", "against", "regime", "points", "effect", "low", "high"]
# Each setting is compared with the paper's plain choice.
_REFERENCES = {"filter": "none", "projection": "tile", "recipe": "paper", "method": "merge"}


def effects(scores: Scores) -> Iterator[Settings]:
    found = {tuple(arm.values()): Scores(cells, scores.noise) for arm, cells in arms(scores.cells)}
    for values, own in found.items():
        arm = dict(zip(ARM, values, strict=True))
        for setting, usual in _REFERENCES.items():
            reference = found.get(tuple((arm | {setting: usual}).values()))
            if arm["control"] == "none" and arm[setting] != usual and reference:
                for regime, effect in effect_by_regime(own, reference).items():
                    points = len(effect.cells.groupby(["n_gold", "n_weak"]))
                    mean = effect.mean()
                    row = [setting, usual, regime, points, mean.mean, *mean.bounds]
                    yield arm | dict(zip(COLUMNS, row, strict=True))


def effect_by_regime(changed: Scores, reference: Scores) -> dict[str, Scores]:
    """The change in gain, by the regime that the reference is in. Effects flip between regimes."""
    change = changed.over_gold_only().minus(reference.over_gold_only())
    by_regime = {regime: change.at(points) for regime, points in reference.regimes().items()}
    return {regime: effect for regime, effect in by_regime.items() if effect}
