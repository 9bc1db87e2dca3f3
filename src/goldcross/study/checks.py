"""Check that a data set is enough for its cells, before anything is embedded or trained."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from goldcross.base.errors import StudyError
from goldcross.base.files import Location
from goldcross.core.grade import Grade
from goldcross.core.metrics import MIN_IMAGES_PER_SIDE, scorable
from goldcross.data.dataset import ASIDE, Dataset
from goldcross.data.draw import Count
from goldcross.labeling.questions import positions, question_about
from goldcross.labeling.rule import LabelRule

MIN_TEST_IMAGES = 30
_FEWEST_GRADED_LABELS = 10


@dataclass(frozen=True)
class LabelerNeeds:
    """The settings of a labeler that must fit the data set's classes."""

    rule: LabelRule
    prompted: list[str]  # The answers that it has prompts for.
    has_negative_prompts: bool
    is_tiled: bool = False  # Whether a cell uses the projection `tile`.


@dataclass(frozen=True)
class Needs:
    """What a grid's cells need of one data set."""

    gold: list[Count]
    weak: list[Count]
    validation: bool
    controls: bool
    labelers: dict[str, LabelerNeeds]
    grades: dict[str, Grade] = field(default_factory=dict)  # Of its graded labelers.


def check_dataset(study: Location, name: str, dataset: Dataset, needs: Needs) -> None:
    with _about(study, name):
        _check_splits(dataset, needs)
        labelled, pool = len(dataset.labelled_in("train")), len(dataset.pool)
        _check_counts("gold", needs.gold, labelled, f"{labelled} labelled images")
        _check_counts("weak", needs.weak, pool, f"{pool} images")
        _check_grades(needs.grades, len(dataset.labelled_in(ASIDE)))
        if needs.controls and labelled < pool:
            raise StudyError(
                f"a noise `control` needs the true label of every pool image, and "
                f"{pool - labelled:,} have none. Label or remove them, or set `control: none`."
            )
    check_labelers(study, name, dataset, needs.labelers)


def check_labelers(
    study: Location, name: str, dataset: Dataset, labelers: Mapping[str, LabelerNeeds]
) -> None:
    with _about(study, name):
        for labeler, needs in labelers.items():
            _check_labeler(dataset, labeler, needs)


def check_pool(study: Location, name: str, most: int, needs: Needs) -> None:
    """Check what can be known before a download, where the pool has at most `most` images."""
    with _about(study, name):
        _check_counts("gold", needs.gold, most, f"at most {most} images")
        _check_counts("weak", needs.weak, most, f"at most {most} images")


@contextmanager
def _about(study: Location, name: str) -> Iterator[None]:
    try:
        yield
    except StudyError as error:
        raise StudyError(f"{study}: data set '{name}': {error}") from error


def _check_splits(dataset: Dataset, needs: Needs) -> None:
    for split in ("test", "validation") if needs.validation else ("test",):
        images = dataset.labelled_in(split)
        least = MIN_TEST_IMAGES if split == "test" else 2 * MIN_IMAGES_PER_SIDE
        if len(images) < least or not scorable(dataset.targets[images]).any():
            groups = len(set(dataset.group.tolist()))
            raise StudyError(
                f"its {split} split has {len(images)} labelled images, and cannot be scored. "
                f"{'A grid' if split == 'test' else 'The recipe `paper`'} needs {least} or more, "
                f"with {MIN_IMAGES_PER_SIDE} on each side of some class. Label more images, or "
                f"hold out more of the {groups:,} groups with `split: {{{split}: 0.3}}`. "
                "`goldcross decide` and `goldcross fit` need no such split."
            )


def _check_counts(axis: str, counts: list[Count], size: int, available: str) -> None:
    for count in counts:
        if (1 if count == "all" else count) > size:
            raise StudyError(
                f"`{axis}` asks for {count}, but the pool has {available}. Lower the count, write "
                "`all`, or fit the whole grid to a smaller pool with `shrink`."
            )


def _check_grades(grades: Mapping[str, Grade], set_aside: int) -> None:
    for name, grade in grades.items():
        available = int(set_aside * (grade.subset or 1))
        if (needed := grade.labels or _FEWEST_GRADED_LABELS) > available:
            raise StudyError(
                f"the graded labeler '{name}' needs {needed} labelled images, but only {available} "
                f"are set aside for it. Raise `graded.set_aside`, or remove it with `{name}: ~`."
            )


def _check_labeler(dataset: Dataset, name: str, needs: LabelerNeeds) -> None:
    try:
        question = question_about(dataset, needs.rule.covers)
        if needs.prompted:
            positions(needs.prompted, question.answers, "`prompts`")
        if needs.has_negative_prompts and question.exclusive:
            raise StudyError("`negative_prompts` are for multi-label tasks. Remove them.")
        if needs.is_tiled and not question.binary:
            raise StudyError("`tile` copies one binary answer, so `covers` needs two. Use `map`.")
        if not isinstance(needs.rule.threshold, str) and question.multi_class:
            raise StudyError(
                "a number as `threshold` needs two classes. Use `top` or `prevalence`."
            )
    except StudyError as error:
        raise StudyError(f"labeler '{name}': {error}") from error
