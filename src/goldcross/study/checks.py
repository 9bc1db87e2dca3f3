"""Check that a data set can carry its cells, before anything is embedded or trained."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from goldcross.base.errors import StudyError
from goldcross.base.files import Location, Settings, write_text
from goldcross.core.metrics import MIN_IMAGES_PER_SIDE, scorable
from goldcross.core.question import Question, positions
from goldcross.data.dataset import Dataset

MIN_TEST_IMAGES = 30


def write_stamp(spec: Settings, labels: list[Location], output: Location) -> None:
    for (name, needs), path in zip(spec["needs"].items(), labels, strict=True):
        check_dataset(spec["study"], name, Dataset.load(path), needs)
    # With no older stamp left, returning to an earlier study also counts as a change.
    for older in Path(output).parent.glob("*.txt"):
        older.unlink()
    write_text(output, "Checked.\n")


def check_dataset(study: Location, name: str, dataset: Dataset, needs: Settings) -> None:
    with _about(study, name):
        _check_splits(dataset, needs)
        labelled, pool = len(dataset.labelled_in("train")), len(dataset.pool)
        _check_count("gold", needs, labelled, f"{labelled} labelled images")
        _check_count("weak", needs, pool, f"{pool} images")
        if needs["controls"] and labelled < pool:
            raise StudyError(
                f"a noise `control` needs the true label of every pool image, and "
                f"{pool - labelled:,} have none. Label or remove them, or set `control: none`."
            )
    check_labelers(study, name, dataset, needs["labelers"])


def check_labelers(study: Location, name: str, dataset: Dataset, labelers: Settings) -> None:
    with _about(study, name):
        for labeler, asked in labelers.items():
            _check_labeler(dataset, labeler, asked)


def check_pool(study: Location, name: str, most: int, needs: Settings) -> None:
    """What can be checked before a download."""
    with _about(study, name):
        for axis in ("gold", "weak"):
            _check_count(axis, needs, most, f"at most {most} images")


@contextmanager
def _about(study: Location, name: str) -> Iterator[None]:
    try:
        yield
    except StudyError as error:
        raise StudyError(f"{study}: data set '{name}': {error}") from error


def _check_splits(dataset: Dataset, needs: Settings) -> None:
    for split in ("test", "validation") if needs["validation"] else ("test",):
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


def _check_count(axis: str, needs: Settings, size: int, held: str) -> None:
    for count in needs[axis]:
        if (1 if count == "all" else count) > size:
            raise StudyError(
                f"`{axis}` asks for {count}, but the pool has {held}. Lower the count, write "
                "`all`, or fit the whole grid to a smaller pool with `shrink`."
            )


def _check_labeler(dataset: Dataset, name: str, asked: Settings) -> None:
    try:
        question = Question.about(dataset, asked["covers"])
        if asked["prompts"]:
            positions(asked["prompts"], question.answers, "`prompts`")
        if asked["negative_prompts"] and question.exclusive:
            raise StudyError("`negative_prompts` are for multi-label tasks. Remove them.")
        if asked["tile"] and not question.binary:
            raise StudyError("`tile` copies one binary answer, so `covers` needs two. Use `map`.")
        if not isinstance(asked["threshold"], str) and question.multi_class:
            raise StudyError(
                "a number as `threshold` needs two classes. Use `top` or `prevalence`."
            )
    except StudyError as error:
        raise StudyError(f"labeler '{name}': {error}") from error
