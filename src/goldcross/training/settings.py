"""The settings of one training run: its place in the grid, and its recipe."""

from dataclasses import dataclass, replace
from pathlib import Path

from goldcross.data.draw import Count

# The ways to launch a training step on a CUDA GPU.
CUDA_MODES = ("eager", "graphs", "compiled")
FROZEN = "frozen"  # The recipe that fits a linear head on the student's frozen features.
# A frozen cell is also scored at these multiples of its penalty, to show how much that matters.
OTHER_PENALTIES = {"weaker_penalty": 0.1, "stronger_penalty": 10}


@dataclass(frozen=True)
class Cell:
    """One training run of a grid. A setting that plays no part in it is None."""

    dataset: str
    student: str
    labeler: str | None
    filter: str | float | None
    projection: str | None
    control: str | None
    method: str | None
    recipe: str
    draw: str
    n_gold: Count
    n_weak: Count
    seed: int

    def gold_only(self) -> "Cell":
        """The cell that this one is compared with: the same gold images, and no weak ones."""
        return replace(
            self, n_weak=0, labeler=None, filter=None, projection=None, control=None, method=None
        )

    @property
    def has_control(self) -> bool:
        return self.control not in (None, "none")

    @property
    def folder(self) -> str:
        """Its path under `cells/`. Defaults are left out, so a new setting moves no old cell."""
        share = f"top{self.filter}" if isinstance(self.filter, float) else self.filter
        unusual = [w for w in (share, self.projection, self.control) if w not in ("none", "map")]
        source = "+".join(filter(None, [self.labeler, self.method, *unusual])) or "gold-only"
        recipe = self.recipe if self.draw == "stratified" else f"{self.recipe}+{self.draw}"
        counts = f"gold-{self.n_gold}_weak-{self.n_weak}_seed-{self.seed}"
        return f"{self.dataset}/{self.student}/{recipe}/{source}/{counts}"

    def metrics_file(self, results: Path) -> Path:
        return results / "cells" / self.folder / "metrics.json"


@dataclass(frozen=True)
class Recipe:
    """How a student is trained. A field that is None plays no part in the recipe."""

    learning_rate: float
    augment: list[str]
    decay: bool  # Whether the learning rate warms up and then decays.
    patience: int | None = None  # Epochs without a better validation AUC before training stops.
    min_steps: int | None = None
    max_epochs: int = 15
    batch_size: int = 64
    weight_decay: float = 1e-5


@dataclass(frozen=True)
class FrozenRecipe:
    # The same at every count of labels. It is a normal prior on the head, under which an image's
    # logit has a standard deviation of about 3.
    penalty: float = 0.1
