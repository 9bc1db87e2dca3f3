"""The recipes `fair` and `paper`.

A cell's spec holds its recipe's values. So an edit here retrains just the cells that it changes.
"""

import re
from collections.abc import Mapping
from dataclasses import replace

from goldcross.training.settings import Recipe

# The learning rate and min_steps of `fair`. A student takes the first pattern that fits its name.
# The weights of timm's a1 to a3 ResNets are large, so they need a larger rate for the same change.
_STUDENT_DEFAULTS = {
    r"\.untrained$": (1e-3, 400),
    r"^resnet\d+($|\.a[123]_)": (3e-3, 200),
    r"^densenet|^resnet": (3e-4, 100),
    r"": (1e-4, 200),
}


def choose_recipe(
    name: str, student: str, augment: list[str], overrides: Mapping[str, float]
) -> Recipe:
    """The recipe of this name, for this student.

    `augment` lists the augmentations that the data set allows. `overrides` replaces fields of the
    recipe, except those that play no part in it.
    """
    if name == "paper":
        flips = sorted({"hflip", "vflip"}.intersection(augment))
        recipe = Recipe(1e-4, flips, decay=False, patience=3)
    else:
        rate, steps = next(
            values for pattern, values in _STUDENT_DEFAULTS.items() if re.search(pattern, student)
        )
        recipe = Recipe(rate, sorted(augment), decay=True, min_steps=steps)
    used = {
        key: value for key, value in overrides.items() if getattr(recipe, key, None) is not None
    }
    return replace(recipe, **used)  # type: ignore[arg-type]
