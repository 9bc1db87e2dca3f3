"""Read a labeler's scores from a table that another tool produced."""

import math
from pathlib import Path

import numpy as np

from goldcross.base.errors import StudyError, listing, refuse
from goldcross.core.question import Question
from goldcross.core.thresholds import are_probabilities
from goldcross.data.dataset import Dataset
from goldcross.data.finder import ImageFinder
from goldcross.data.names import column_key
from goldcross.data.tables import Table, read_table
from goldcross.labeling.questions import positions
from goldcross.labeling.rule import Threshold


def read_score_file(
    path: Path,
    dataset: Dataset,
    question: Question,
    *,
    columns: dict[str, str],
    threshold: Threshold,
    root: Path | None,
) -> np.ndarray:
    """Scores of shape (images, answers). Pool and test images need a row, and others may be NaN.

    `columns` maps an answer, or `image`, to its column where the two names differ. `root` is the
    folder of the images: if a row names folders, they must agree with the image's path.
    """
    finder = ImageFinder(dataset.image.tolist(), root)
    table = read_table(path, columns.get("image"), finder)
    found = _score_columns(table, question, columns)
    if question.binary and not isinstance(threshold, str):
        if 1 not in found:
            raise StudyError(
                f"{path}: a number as `threshold` cuts the score of the positive class, "
                f"'{question.answers[1]}', which has no column. List the scored class last."
            )
        found = {1: found[1]}
    used = np.concatenate([dataset.pool, dataset.labelled_in("test")])
    number_of = {image: number for number, image in enumerate(dataset.image.tolist())}
    needed = set(dataset.image[used].tolist())
    scores = np.full((len(dataset.image), len(question.answers)), np.nan)
    first_lines, problems = dict[str, int](), list[str]()
    for line, image, cells in table.match(finder, problems):
        if image is None:
            continue
        if image not in needed and not all(
            math.isfinite(_number(cells[c])) for c in found.values()
        ):
            continue
        first = first_lines.setdefault(image, line)
        for answer, column in found.items():
            score = _number(cells[column])
            if not math.isfinite(score):
                problems.append(f"line {line}: '{cells[column]}' is not a score. Write a number.")
            elif first != line and scores[number_of[image], answer] != score:
                problems.append(f"lines {first} and {line} disagree about '{image}'. Keep one.")
            scores[number_of[image], answer] = score
    if unscored := sorted(needed - first_lines.keys()):
        problems.append(f"no row for {listing(unscored, 5)}. Score every pool and test image.")
    refuse(path, problems)
    return _as_pair(scores, list(found)) if question.binary else scores


def _score_columns(table: Table, question: Question, renamed: dict[str, str]) -> dict[int, int]:
    """The table's column for each answer. A binary question needs only one of its two."""
    names = {name: column for name, column in renamed.items() if name != "image"}
    others = [a for a in question.answers if column_key(a) not in map(column_key, names)]
    # This refuses a name in `columns` that is not an answer.
    positions([*names, *others], question.answers, f"{table.path}: `columns`")
    named = {column_key(name): column for name, column in names.items()}
    found = {}
    for number, answer in enumerate(question.answers):
        if column_key(answer) in named or table.columns_named({column_key(answer)}):
            found[number] = table.column(named.get(column_key(answer), answer))
    if len(found) < (1 if question.binary else len(question.answers)):
        absent = [name for number, name in enumerate(question.answers) if number not in found]
        raise StudyError(
            f"{table.path}: no column is named {listing(absent)}, among {listing(table.header)}. "
            f"Rename, or say which it is in the labeler's `columns: {{{absent[-1]}: NAME}}`."
        )
    return found


def _number(cell: str) -> float:
    text = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        return math.nan


def _as_pair(scores: np.ndarray, given: list[int]) -> np.ndarray:
    """Both columns of a binary question: two probabilities, or a margin and its negative."""
    known = scores[~np.isnan(scores[:, given[0]])][:, given]
    probabilities = are_probabilities(known)
    if len(given) == 1:
        scores[:, 1 - given[0]] = (1 if probabilities else 0) - scores[:, given[0]]
    elif not (probabilities and np.allclose(known.sum(axis=1), 1, atol=0.02)):
        scores = scores - scores[:, ::-1]
    return scores
