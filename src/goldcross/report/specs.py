"""The settings that the reports describe. The planner imports this file, so it avoids pandas."""

from dataclasses import dataclass

from goldcross.labeling.rule import Threshold
from goldcross.training.settings import Recipe


@dataclass(frozen=True)
class DescribedLabeler:
    """What the report's section on methods says about a labeler."""

    dataset: str
    name: str
    source: str  # The model or the file that its scores come from.
    templates: list[str]
    prompts: dict[str, list[str]]  # By class.
    threshold: Threshold


@dataclass(frozen=True)
class DecisionContext:
    """What the decision's page and its labelling sheet need from a data set's settings."""

    student: str
    group_columns: list[str]  # The sheet gets an empty column for each.
    more_labels: list[str]  # The extra label tables that the study file already lists.


@dataclass(frozen=True)
class ModelFacts:
    """What a model card says about how the model was trained."""

    dataset: str
    student: str
    size: int  # The side of an input image, in pixels.
    recipe: Recipe
    sources: dict[str, str]  # By labeler: the model or the file that its scores come from.
    licences: dict[str, str]  # By labeler.
