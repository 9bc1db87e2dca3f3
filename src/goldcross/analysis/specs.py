"""The settings that the analysis takes. The planner imports this file, so it avoids pandas."""

from dataclasses import dataclass

from goldcross.labeling.rule import LabelRule


@dataclass(frozen=True)
class AssessedLabeler:
    """A labeler to score on the test split, under each of these projections and filters."""

    dataset: str
    name: str
    rule: LabelRule
    projections: list[str]
    filters: list[str | float]
