"""Get the best model for the fewest expert labels, with a vision-language model's free ones."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from goldcross.analysis.crossover import find_crossover
    from goldcross.core.crossover import Crossover
    from goldcross.core.head.classifier import HeadClassifier
    from goldcross.noise import find_label_errors
    from goldcross.runs.embedding import embed

__all__ = ["Crossover", "HeadClassifier", "embed", "find_crossover", "find_label_errors"]

_MODULES = {
    "Crossover": ".core.crossover",
    "HeadClassifier": ".core.head.classifier",
    "embed": ".runs.embedding",
    "find_crossover": ".analysis.crossover",
    "find_label_errors": ".noise",
}


def __getattr__(name: str) -> Any:
    # Names are imported on first use. Every job imports this package, and most need no pandas.
    if name == "noise":
        return import_module(".noise", __name__)
    if name in _MODULES:
        return getattr(import_module(_MODULES[name], __name__), name)
    raise AttributeError(f"module 'goldcross' has no attribute {name!r}")
