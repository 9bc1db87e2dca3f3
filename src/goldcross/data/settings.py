"""How to read a data set's labels and split it, as its entry in the study file says."""

from dataclasses import dataclass, field

from goldcross.base.records import optional


@dataclass(frozen=True)
class ColumnNames:
    """The label table's columns. Each that is None is found by its header or its content."""

    image: str | None = None
    label: list[str] | None = None
    group: list[str] | None = None  # An empty list says that the images have no groups.
    split: str | None = None
    reader: str | None = optional(None)


@dataclass(frozen=True)
class Shares:
    """The shares of the images to hold out. None takes the usual share."""

    test: float | None = optional(None)
    validation: float | None = optional(None)


@dataclass(frozen=True)
class SampleSizes:
    """The most images to keep of each split. None keeps all."""

    train: int | None = optional(None)
    validation: int | None = optional(None)
    test: int | None = optional(None)


@dataclass(frozen=True)
class LabelSettings:
    """Finished cells hold a fingerprint of these, so a new field must be `optional`."""

    builtin: str | None = None
    columns: ColumnNames = ColumnNames()
    # Each label with its class. These are pairs, because the order of the classes matters.
    classes: list[tuple[str, str]] = field(default_factory=list)
    task: str | None = None
    split: Shares = Shares()
    sample: SampleSizes = SampleSizes()
    skip_missing: bool = False
    uncertain: str | None = optional(None)
    keep_companions: bool = optional(False)
    keep_split: bool = optional(True)
    find_groups: bool = optional(True)
    set_aside: float | None = optional(None)  # The share of the pool for graded labelers.

    @property
    def searches_for_groups(self) -> bool:
        return self.find_groups and self.columns.group != [] and not self.builtin


@dataclass(frozen=True)
class Layout:
    """Two regular expressions that describe the official files of a built-in data set."""

    files: str  # Matches the names of the files that hold its images.
    names: str  # Its groups give each image its official name, however the image is packed.
