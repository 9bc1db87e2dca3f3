"""Find the gold count above which free, weak labels stop helping."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from goldcross.analysis.crossover import Crossover, find_crossover

__all__ = ["Crossover", "find_crossover"]


def __getattr__(name: str) -> Any:
    # Every job imports this package, and most have no use for pandas or SciPy.
    if name in __all__:
        from goldcross.analysis import crossover

        return getattr(crossover, name)
    raise AttributeError(f"module 'goldcross' has no attribute {name!r}")
