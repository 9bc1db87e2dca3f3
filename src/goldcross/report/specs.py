"""The settings that the reports describe. The planner imports this file, so it avoids pandas."""

from dataclasses import dataclass, field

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
class Credit:
    """An encoder or a labeler, as a model card lists it."""

    name: str
    source: str  # The model or the file that it comes from.
    licence: str


@dataclass(frozen=True)
class StudentFacts:
    name: str
    size: int  # The side of an input image, in pixels.
    recipe: Recipe


@dataclass(frozen=True)
class ModelFacts:
    """What a model card says about how the model was made."""

    dataset: str
    encoders: list[Credit]
    labelers: list[Credit]
    sensitivity: float  # The one that the thresholds must reach.
    student: StudentFacts | None = None  # None where the head is exported.
    embedding_files: int = 0  # How many of the encoders were computed elsewhere.
    class_of_label: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Comparisons:
    """What a grid's report has beside its arms."""

    departures: list[str] | None = None  # From the paper, or None if it is not compared with that.
    law: bool = False  # Whether it tests the paper's central claim.
    graded: tuple[str, ...] = ()  # The graded labelers, which that test sums up.
