"""Find the gold count above which free, weak labels stop helping."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from goldcross.analysis.crossover import find_crossover
    from goldcross.core.crossover import Crossover
    from goldcross.noise import find_label_errors

__all__ = ["Crossover", "find_crossover", "find_label_errors"]


def __getattr__(name: str) -> Any:
    # Every job imports this package, and most have no use for pandas or SciPy.
    if name == "noise":
        return import_module(".noise", __name__)
    if name in __all__:
        home = ".noise" if name == "find_label_errors" else ".analysis.crossover"
        return getattr(import_module(home, __name__), name)
    raise AttributeError(f"module 'goldcross' has no attribute {name!r}")
