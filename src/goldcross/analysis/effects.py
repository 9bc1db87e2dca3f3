"""How changing the filter, the projection, the recipe or the method changes the gain."""

from collections.abc import Iterator

from goldcross.analysis.estimates import CellAUCs
from goldcross.analysis.frames import ARM, POINT, arms
from goldcross.base.records import Row, Value

COLUMNS = ["setting", "against", "regime", "points", "effect", "low", "high"]
# Each setting is compared with the value that the paper uses.
_BASELINES = {"filter": "none", "projection": "tile", "recipe": "paper", "method": "merge"}


def effect_rows(study: CellAUCs) -> Iterator[Row]:
    """A row for each regime, and each pair of an arm and a baseline that differ in one setting."""
    by_arm = {tuple(arm.values()): CellAUCs(cells, study.noise) for arm, cells in arms(study.cells)}
    for values, changed in by_arm.items():
        arm = dict(zip(ARM, values, strict=True))
        for setting, usual in _BASELINES.items():
            baseline = by_arm.get(tuple((arm | {setting: usual}).values()))
            if arm["control"] != "none" or arm[setting] == usual or not baseline:
                continue
            for regime, effects in effect_by_regime(changed, baseline).items():
                effect, n_points = effects.mean(), len(effects.cells.groupby(POINT))
                row: list[Value] = [setting, usual, regime, n_points, effect.mean, *effect.bounds]
                yield {**arm, **dict(zip(COLUMNS, row, strict=True))}


def effect_by_regime(changed: CellAUCs, baseline: CellAUCs) -> dict[str, CellAUCs]:
    """Each cell's change in gain, grouped by the regime of the baseline at its point.

    The regimes are kept apart because an effect often changes its sign at the crossover.
    """
    change = changed.over_gold_only().minus(baseline.over_gold_only())
    grouped = {regime: change.at(points) for regime, points in baseline.points_by_regime().items()}
    return {regime: effects for regime, effects in grouped.items() if effects}
