"""The ways to use weak labels. Each file here defines one as `METHOD`, under the file's name.

A training job imports only its own method's file, and has neither SciPy nor scikit-learn. So a
method imports those inside the function that makes its labels.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Literal

import numpy as np

from goldcross.base.plugins import plugin_names
from goldcross.core.training_sets import Schedule, WeakLabels

if TYPE_CHECKING:
    from goldcross.labeling.labeler import Labeler

PROBE = "probe"
# These methods score their own model on the test split, as lines of reference for the students.
WITHOUT_A_STUDENT = (PROBE, "head")
USUAL_CANDIDATES = ["merge", "soft", "balanced", "finetune", "relabel"]  # For `fit` to pick from.


@dataclass(frozen=True)
class LabelKind:
    """How weak labels are made. Methods that use the same kind share one file of labels."""

    name: str
    # Takes the labeler and the indices of the gold images, whose true labels it alone may read.
    make: Callable[["Labeler", np.ndarray], WeakLabels]
    # What `make` reads beside the labeler's scores. A cell is retrained when one of them changes.
    reads_gold: bool = True
    reads_groups: bool = True
    # `labeler` fills `Labeler.features`, and `student` fills `Labeler.student_features`.
    reads_features: Literal["labeler", "student"] | None = None
    condensed: bool = True  # Whether those features are reduced to their principal components.


@dataclass(frozen=True)
class Method:
    labels: LabelKind | None = None  # None takes the labeler's hard labels.
    schedule: Schedule = "pooled"
    # Where gold labels are too few to rank the methods, `fit` takes the one with the lowest number.
    preference: int = 100


def method_names() -> list[str]:
    return plugin_names(__name__)


@cache
def load_method(name: str) -> Method:
    method: Method = import_module(f"{__name__}.{name}").METHOD
    return method
