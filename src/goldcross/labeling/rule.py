"""The settings that turn a labeler's scores into weak labels."""

from dataclasses import dataclass

from goldcross.base.records import optional

# Each answer of a coarser question, with the classes that it covers. The positive answer is last.
Covers = list[tuple[str, list[str]]] | None
Threshold = str | float  # `top`, `prevalence`, or the score to cut at.

AGREE = "agree"  # The filter that keeps the labels on which an ensemble's members agree.
NEEDS_PROBABILITIES = (
    "the filter `confident` needs probabilities, but these scores are not between 0 and 1. "
    "Keep a share of each class instead, such as `filter: 0.5`."
)


@dataclass(frozen=True)
class Ensemble:
    by: str  # `mean`, `vote` or `weights`.
    thresholds: list[Threshold]  # One for each member.


@dataclass(frozen=True)
class LabelRule:
    """Finished cells hold a fingerprint of these, so a new field must be `optional`."""

    covers: Covers
    threshold: Threshold
    filter: str | float = "none"  # `none`, `confident`, `agree`, or the share to keep.
    projection: str = "map"
    ensemble: Ensemble | None = optional(None)


def scores_name(seed: int | None) -> str:
    """The name of a labeler's array of scores in its file. A graded one has an array per seed."""
    return "scores" if seed is None else f"seed-{seed}"
