"""The settings of a graded labeler. Planning reads these, so they import no SciPy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Grade:
    """How a labeler is weakened. With none of these, it is as good as its images allow."""

    labels: int | None = None  # It is fitted on only this many labels.
    resolution: int | None = None  # It sees each image reduced to this side, and so blurred.
    grey: bool = False  # It sees each image without colour.
    subset: float | None = None  # It is fitted on this share of each class, from one end.
    odds: float = 1  # Its threshold is moved until the odds of a positive label change so much.

    @property
    def family(self) -> str:
        if self.resolution or self.grey:
            return "degraded images"
        if self.subset:
            return "shifted subset"
        return "few labels" if self.labels else "many labels"
