"""What one training run is told: its place in the grid, and its recipe."""

from dataclasses import dataclass, replace

from goldcross.data.draw import Count


@dataclass(frozen=True)
class Cell:
    """One training run. A setting that plays no part in it is None."""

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
        blank = dict.fromkeys(("labeler", "filter", "projection", "control", "method"))
        return replace(self, n_weak=0, **blank)  # type: ignore[arg-type]

    @property
    def folder(self) -> str:
        """Defaults are left out, so that a new setting moves no finished cell."""
        share = f"top{self.filter}" if isinstance(self.filter, float) else self.filter
        unusual = [w for w in (share, self.projection, self.control) if w not in ("none", "map")]
        source = "+".join(filter(None, [self.labeler, self.method, *unusual])) or "gold-only"
        recipe = self.recipe if self.draw == "stratified" else f"{self.recipe}+{self.draw}"
        counts = f"gold-{self.n_gold}_weak-{self.n_weak}_seed-{self.seed}"
        return f"{self.dataset}/{self.student}/{recipe}/{source}/{counts}"


@dataclass(frozen=True)
class Recipe:
    learning_rate: float
    augment: list[str]
    decay: bool  # Warm up and decay the learning rate.
    patience: int | None = None  # Stop early on a validation set, and keep the best epoch.
    min_steps: int | None = None
    max_epochs: int = 15
    batch_size: int = 64
    weight_decay: float = 1e-5
