"""The training recipes. A cell's settings hold their values, so edits reach just their cells."""

import re
from dataclasses import replace
from typing import Any

from goldcross.training.settings import Recipe

# The learning rate and min_steps of `fair`: the first pattern that a student's name holds.
# timm's a1 to a3 weights are large, so the same change takes larger steps.
_STUDENT_DEFAULTS = {
    r"\.untrained$": (1e-3, 400),
    r"^resnet\d+($|\.a[123]_)": (3e-3, 200),
    r"^densenet|^resnet": (3e-4, 100),
    r"": (1e-4, 200),
}


def choose_recipe(name: str, student: str, augment: list[str], overrides: dict[str, Any]) -> Recipe:
    """`augment` is what the data set allows. Overrides that a recipe has no use for are ignored."""
    if name == "paper":
        flips = sorted({"hflip", "vflip"}.intersection(augment))
        recipe = Recipe(1e-4, flips, decay=False, patience=3)
    else:
        rate, steps = next(
            v for pattern, v in _STUDENT_DEFAULTS.items() if re.search(pattern, student)
        )
        recipe = Recipe(rate, sorted(augment), decay=True, min_steps=steps)
    used = {key: value for key, value in overrides.items() if getattr(recipe, key) is not None}
    return replace(recipe, **used)
