"""The keys of a study file, with their types and defaults."""

from collections.abc import Iterable
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BeforeValidator,
    Field,
    FiniteFloat,
    NonNegativeInt,
    PositiveInt,
    field_serializer,
    model_validator,
)

from goldcross.base.catalog import LABELERS
from goldcross.base.errors import suggestion
from goldcross.data.builtin import BUILTINS, LabelerDefaults, load_builtin
from goldcross.data.draw import ACTIVE
from goldcross.data.names import key
from goldcross.data.settings import ColumnNames, LabelSettings, SampleSizes, Shares
from goldcross.labeling.methods import USUAL_CANDIDATES, WITHOUT_A_STUDENT, method_names
from goldcross.labeling.rule import Covers, LabelRule
from goldcross.study.values import (
    Count,
    Filter,
    FlipRate,
    Many,
    Name,
    Section,
    Share,
    Slope,
    StudentName,
    Threshold,
    choice,
    class_names,
    listed,
    switch,
    with_prompt_slot,
)
from goldcross.training.settings import FROZEN

DEFAULT_STUDENT = "resnet18.a1_in1k"
CONTROLS = (
    "none",
    "oracle",
    "projected",
    "random",
    "classwise",
    "entrywise",
    "entrywise-projected",
)
_SMALLEST_POOL = 10
_TRAINING_METHODS = [name for name in method_names() if name not in WITHOUT_A_STUDENT]
# The key that sets a labeler's kind, with the other keys that this kind may have.
_LABELER_KEYS = {
    "model": ("revision", "templates", "prompts", "negative_prompts", "covers"),
    "scores": ("columns", "covers"),
    "combine": ("by",),
}


class Labeler(Section):
    model: str | None = None
    revision: str | None = None
    templates: Many[Annotated[str, AfterValidator(with_prompt_slot)]] = ["{}"]
    prompts: dict[str, Many[str]] = {}
    negative_prompts: dict[str, Many[str]] = {}
    scores: str | None = None
    columns: dict[str, str] = {}
    combine: Annotated[list[str], BeforeValidator(listed), Field(min_length=2)] | None = None
    by: Annotated[str, choice("mean", "vote", "weights")] = "mean"
    covers: Annotated[dict[str, Many[str]], Field(min_length=2)] | None = None
    threshold: Threshold | None = None

    @field_serializer("covers")
    def _as_pairs(self, covers: dict[str, list[str]] | None) -> Covers:
        """Dump as pairs. Canonical JSON would sort a mapping, but the order of answers matters."""
        return list(covers.items()) if covers else None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kinds = [kind for kind in _LABELER_KEYS if getattr(self, kind)]
        if len(kinds) != 1:
            raise ValueError("give either `model`, `scores` or `combine`.")
        if self.model and not self.prompts:
            raise ValueError("a model needs `prompts` for each class.")
        for name in sorted(self.model_fields_set - {*kinds, "threshold", *_LABELER_KEYS[kinds[0]]}):
            raise ValueError(f"`{name}` has no use with `{kinds[0]}`.")
        for name in sorted(self.negative_prompts.keys() - self.prompts):
            raise ValueError(f"'{name}' has no `prompts`. {suggestion(name, self.prompts)}")
        self.threshold = (
            ("prevalence" if self.scores else "top") if self.threshold is None else self.threshold
        )
        return self

    @property
    def rule(self) -> LabelRule:
        """How the labeler's scores become weak labels, before any filter or projection."""
        assert self.threshold is not None  # Validation has filled in the default.
        return LabelRule(covers=self._as_pairs(self.covers), threshold=self.threshold)


class Encoder(Section):
    model: Annotated[str, Field(min_length=1)] | None = None
    embeddings: Annotated[str, Field(min_length=1)] | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if bool(self.model) == bool(self.embeddings):
            raise ValueError("give either a model's name, or `{embeddings: FILE.npz}`.")
        return self


def _named_model(value: object) -> object:
    """Accept a model's name in place of `{model: NAME}`."""
    return {"model": value} if isinstance(value, str) else value


EncoderEntry = Annotated[
    Encoder, BeforeValidator(_named_model, json_schema_input_type=Encoder | str)
]


class Columns(Section):
    image: str | None = None
    label: Many[str] | None = None
    group: Annotated[list[str], BeforeValidator(listed)] | None = None
    split: str | None = None
    reader: str | None = None


class SplitShares(Section):
    test: Share | None = None
    validation: Share | None = None


class Sample(Section):
    train: PositiveInt | None = None
    validation: NonNegativeInt | None = None
    test: PositiveInt | None = None


class Data(Section):
    builtin: Annotated[str, choice(*BUILTINS)] | None = None
    source: str | None = None
    images: str | None = None
    labels: str | None = None
    more_labels: Annotated[list[str], BeforeValidator(listed)] = []
    columns: Columns = Columns()
    skip_missing: bool = LabelSettings.skip_missing
    uncertain: Annotated[str, choice("absent", "present", "unlabelled")] | None = None
    keep_companions: bool = LabelSettings.keep_companions
    keep_split: bool = LabelSettings.keep_split
    find_groups: bool = LabelSettings.find_groups
    classes: Annotated[dict[str, str], BeforeValidator(class_names)] | None = None
    task: Annotated[str, choice("binary", "multi-class", "multi-label")] | None = None
    split: SplitShares = SplitShares()
    sample: Sample = Sample()
    size: Annotated[int, Field(ge=8, le=2048)] = 224
    augment: Annotated[
        list[Annotated[str, choice("hflip", "vflip", "turn", "shift")]], BeforeValidator(listed)
    ] = ["shift"]
    labelers: dict[Name, Labeler] = {}
    encoders: Many[EncoderEntry] | None = None

    @model_validator(mode="before")
    @classmethod
    def _fill_in_builtin(cls, given: Any) -> Any:
        name = str(given.get("builtin")).lower() if isinstance(given, dict) else None
        if name not in BUILTINS:
            return given
        builtin = load_builtin(name)
        filled = given | {k: value for k, value in builtin.settings.items() if given.get(k) is None}
        if isinstance(labelers := given.get("labelers"), dict):
            filled["labelers"] = {
                name: _with_builtin_question(name, labeler, builtin.question)
                for name, labeler in labelers.items()
            }
        return filled

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if bool(self.builtin) == bool(self.images) or (
            self.builtin and (self.labels or self.more_labels)
        ):
            raise ValueError("give either `builtin`, or `images` with its `labels`.")
        if self.source and not self.builtin:
            raise ValueError("`source` is for the files of a `builtin`. Use `images` alone.")
        if "columns" in self.model_fields_set and not self.labels:
            raise ValueError("`columns` describes a table, so give `labels` too.")
        if self.builtin and "labelers" not in self.model_fields_set:
            builtin = load_builtin(self.builtin)
            for name in builtin.labelers:
                self.labelers[name] = Labeler.model_validate({"model": name, **builtin.question})
        return self

    @model_validator(mode="after")
    def _ensembles_inherit_covers(self) -> Self:
        single = {name: labeler for name, labeler in self.labelers.items() if not labeler.combine}
        for name, labeler in self.labelers.items():
            for number, member in enumerate(labeler.combine or ()):
                if member not in single:
                    raise ValueError(
                        f"'{name}' combines '{member}', which is no model or score file of this "
                        f"data set. {suggestion(member, single)}"
                    )
                covers = single[member].covers
                if number and list((covers or {}).items()) != list((labeler.covers or {}).items()):
                    raise ValueError(f"the labelers that '{name}' combines need the same `covers`.")
                labeler.covers = covers
        return self

    @property
    def label_settings(self) -> LabelSettings:
        """The keys that decide the data set's labels, groups and splits."""
        columns = self.columns.model_dump()
        columns["reader"] = columns["reader"] or None
        return LabelSettings(
            builtin=self.builtin,
            columns=ColumnNames(**columns),
            classes=list((self.classes or {}).items()),
            task=self.task,
            split=Shares(**self.split.model_dump()),
            sample=SampleSizes(**self.sample.model_dump()),
            skip_missing=self.skip_missing,
            uncertain=self.uncertain,
            keep_companions=self.keep_companions,
            keep_split=self.keep_split,
            find_groups=self.find_groups,
        )

    def with_members(self, names: Iterable[str]) -> list[str]:
        """These labelers' names, with the members of each ensemble before it."""
        return [
            labeler for name in names for labeler in (*(self.labelers[name].combine or ()), name)
        ]

    @property
    def default_labelers(self) -> list[str]:
        """All the labelers that the study lists, or else the first one of a built-in data set."""
        return list(self.labelers)[: None if "labelers" in self.model_fields_set else 1]


def _with_builtin_question(name: str, labeler: Any, question: LabelerDefaults) -> Any:
    """Give a model the prompts and covers of its built-in data set, unless it has prompts."""
    if not isinstance(labeler, dict) or labeler.get("scores") or labeler.get("combine"):
        return labeler
    prompts, covers = labeler.get("prompts"), question.get("covers", {})
    if prompts:
        same_answers = isinstance(prompts, dict) and set(map(key, prompts)) == covers.keys()
        question = {"covers": covers} if same_answers else {}
    model = {"model": name} if name in LABELERS else {}
    return {**model, **question, **labeler}


class Experiment(Section):
    dataset: Many[str] | None = None
    labeler: Many[str] | None = None
    student: Many[StudentName] = [DEFAULT_STUDENT]
    method: Many[Annotated[str, choice(*_TRAINING_METHODS, *WITHOUT_A_STUDENT)]] = ["merge"]
    gold: Many[Count]
    weak: Many[Count] = [0, "all"]
    seeds: (
        Annotated[int, Field(ge=1, le=1000)] | Annotated[list[NonNegativeInt], Field(min_length=1)]
    ) = 3
    recipe: Many[Annotated[str, choice("fair", "paper", FROZEN)]] = ["fair"]
    draw: Many[Annotated[str, choice("stratified", "random", ACTIVE)]] = ["stratified"]
    filter: Many[Filter] = ["none"]
    projection: Many[Annotated[str, choice("map", "tile")]] = ["map"]
    control: Many[Annotated[str, choice(*CONTROLS)]] = ["none"]

    @property
    def seed_numbers(self) -> list[int]:
        return list(range(self.seeds)) if isinstance(self.seeds, int) else self.seeds


class GradedLabeler(Section):
    labels: Annotated[int, Field(ge=2)] | None = None
    resolution: PositiveInt | None = None
    grey: bool = False
    subset: Annotated[float, Field(gt=0, lt=1)] | None = None
    odds: Annotated[FiniteFloat, Field(gt=0)] = 1


class Graded(Section):
    set_aside: Annotated[float, Field(gt=0, lt=1)] = 0.25
    encoder: StudentName = DEFAULT_STUDENT
    labelers: Annotated[dict[Name, GradedLabeler], Field(min_length=1)]


class Training(Section):
    learning_rate: Annotated[FiniteFloat, Field(gt=0)] | None = None
    weight_decay: Annotated[FiniteFloat, Field(ge=0)] | None = None
    batch_size: Annotated[int, Field(ge=2)] | None = None
    max_epochs: PositiveInt | None = None
    min_steps: NonNegativeInt | None = None
    patience: PositiveInt | None = None
    penalty: Annotated[FiniteFloat, Field(gt=0)] | None = None


def _enough_images(count: int | str) -> int | str:
    if isinstance(count, int) and count < _SMALLEST_POOL:
        raise ValueError(f"must be {_SMALLEST_POOL} or more, or `all`.")
    return count


class Decision(Section):
    student: StudentName | None = None
    labeler: Many[str] | None = None
    method: Many[Annotated[str, choice(*_TRAINING_METHODS)]] = USUAL_CANDIDATES
    sensitivity: Annotated[float, Field(gt=0, lt=1)] = 0.9
    pool: Annotated[Count, AfterValidator(_enough_images)] = 2048


class Backtest(Section):
    linear_seeds: Annotated[int, Field(ge=0, le=1000)] = 0


class Testbed(Section):
    draws: Annotated[int, Field(ge=1000, le=10**7)] = 400_000
    seed: NonNegativeInt = 0
    slope: Slope = 1.653
    flips: Annotated[list[tuple[FlipRate, FlipRate]], Field(min_length=1)] = [
        (0.2, 0.2),
        (0.1, 0.3),
    ]
    slopes: Many[Slope] = [13.73, 1.653, 0.83]
    planted: FlipRate = 0.2


class Study(Section):
    format: Annotated[str, choice("1")] = "1"
    extends: str | None = None
    compare: Annotated[str, choice("paper", "law")] | None = None
    labeler: str | None = None
    shrink: Annotated[int, Field(ge=40)] | None = None
    source: str | None = None
    datasets: dict[Name, Data] = {}
    experiments: dict[str, Experiment] = {}
    graded: Graded | None = None
    training: Training = Training()
    decision: Decision = Decision()
    backtest: Annotated[Backtest | None, BeforeValidator(switch)] = None
    testbed: Annotated[Testbed | None, BeforeValidator(switch)] = None

    @model_validator(mode="after")
    def _data_or_testbed(self) -> Self:
        if self.testbed and (self.datasets or self.experiments):
            raise ValueError("a `testbed` draws its own data. Give it a study file of its own.")
        if not (self.testbed or self.datasets):
            raise ValueError("add `datasets`.")
        return self

    @property
    def graded_labelers(self) -> dict[str, GradedLabeler]:
        """Every data set has these beside its own `labelers`, but only experiments can use them."""
        return self.graded.labelers if self.graded else {}

    def student_for(self, dataset: str) -> str:
        """The student for `decide` and `fit`.

        It is `decision.student`, or else the first one that an experiment trains on the data set.
        """
        grids = (e for e in self.experiments.values() if dataset in (e.dataset or self.datasets))
        return self.decision.student or next((e.student[0] for e in grids), DEFAULT_STUDENT)
