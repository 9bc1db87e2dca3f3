"""Read a file of scores, whatever produced it."""

import math
from pathlib import Path

import numpy as np

from goldcross.base.errors import StudyError, listing, refuse
from goldcross.base.files import Settings
from goldcross.core.question import Question, positions
from goldcross.data.dataset import Dataset
from goldcross.data.finder import ImageFinder
from goldcross.data.names import column_key
from goldcross.data.tables import Table, read_table


def read_score_file(
    path: Path, dataset: Dataset, question: Question, spec: Settings, root: Path | None = None
) -> np.ndarray:
    """Scores of shape (images, answers); NaN where a held-out image has none, and needs none.

    `root` is the folder of the images, which a row's own folders must not contradict.
    """
    finder = ImageFinder(dataset.image.tolist(), root)
    table = read_table(path, spec["columns"].get("image"), finder)
    found = _score_columns(table, question, spec["columns"])
    if question.binary and not isinstance(spec["threshold"], str):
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
                problems.append(f"line {line}: '{cells[column]}' is no score. Write a number.")
            elif first != line and scores[number_of[image], answer] != score:
                problems.append(f"lines {first} and {line} disagree about '{image}'. Keep one.")
            scores[number_of[image], answer] = score
    if unscored := sorted(needed - first_lines.keys()):
        problems.append(f"no row for {listing(unscored, 5)}. Score every pool and test image.")
    refuse(path, problems)
    return _as_pair(scores, list(found)) if question.binary else scores


def _score_columns(table: Table, question: Question, renamed: dict[str, str]) -> dict[int, int]:
    names = {name: column for name, column in renamed.items() if name != "image"}
    others = [a for a in question.answers if column_key(a) not in map(column_key, names)]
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
    """Two columns that rank alike: probabilities that sum to 1, or a margin and its negative."""
    known = scores[~np.isnan(scores[:, given[0]])][:, given]
    shares = bool(((known >= 0) & (known <= 1)).all())
    if len(given) == 1:
        scores[:, 1 - given[0]] = shares - scores[:, given[0]]
    elif not (shares and np.allclose(known.sum(axis=1), 1, atol=0.02)):
        scores = scores - scores[:, ::-1]
    return scores
