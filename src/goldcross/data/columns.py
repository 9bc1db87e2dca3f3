"""Tell which columns of a label table hold the labels, the split and the readers."""

import re
from dataclasses import dataclass

from goldcross.base.errors import StudyError, listing
from goldcross.data.finder import parse
from goldcross.data.header import is_row_number
from goldcross.data.label_cells import UNCERTAIN_FLAGS
from goldcross.data.names import FLAGS, column_key, split_in_cell, split_named, words
from goldcross.data.settings import ColumnNames
from goldcross.data.tables import Table

LABEL_NAMES = {"label", "labels", "class", "classes", "classname", "diagnosis", "dx", "target"}
LABEL_NAMES |= {"category", "finding", "findings", "findinglabels", "gold", "groundtruth"}
LABEL_NAMES |= {"choice", "choices", "tags", "diagnose", "befund", "diagnostic"}
LABEL_NAMES |= {"diagnóstico", "diagnostico", "diagnosi", "klasse", "classe", "clase"}
READER_WORDS = {"reader", "rater", "annotator", "radiologist", "rad", "observer", "grader"}
READER_WORDS |= {"reviewer", "expert", "pathologist", "labeler", "labeller", "worker"}
# Columns with these words describe the patient or the file, so they are not taken for labels.
_ABOUT_THE_IMAGE = {"sex", "gender", "age", "view", "frontal", "ap", "laterality", "date", "time"}
_NEVER_A_LABEL = {"mag", "magnification", "fold", "width", "height", "created", "updated"}
_ABOUT_THE_IMAGE |= {"id", "agreement", "comment", "comments", "note", "notes", "remark", "remarks"}
_ABOUT_THE_IMAGE |= _NEVER_A_LABEL
# Flags under these words may be findings, or may describe the patient or be a reader's answers.
_DOUBTFUL_FLAGS = {"male", "female", "smoker", "smoking", "biopsy", "implant", "dr", "consensus"}
_SPLIT_HEADERS = {"set", "setid", "subset", "partition", "fold", "kfold", "phase", "usage"}
_MOST_CODED_CLASSES = 20


@dataclass(frozen=True)
class Columns:
    labels: list[int]  # One of class names, several of flags, or one for each reader or finding.
    split: int | None
    reader: int | None
    others: list[int]  # Any of these may hold patients.
    unread_splits: list[int]  # Named like a split, but with other values.


def find_columns(table: Table, stated: ColumnNames, groups: list[int]) -> Columns:
    """`groups` are the columns that are stated or named as groups."""
    free = [
        column
        for column, name in enumerate(table.header)
        if column != table.image_column and not is_row_number(name)
    ]
    values = {column: table.values(column) for column in range(len(table.header))}
    labels = [table.column(name) for name in stated.label or ()]
    free = [column for column in free if column not in labels]

    def choose(role: str, name: str | None, found: list[int]) -> int | None:
        column = table.column(name) if name else _one(table, role, found)
        free[:] = [other for other in free if other != column]
        return column

    splits = table.columns_named({"split"})
    splits = splits or [c for c in free if _holds_a_split(table.header[c], values[c])]
    split = choose("split", stated.split, splits)
    readers = [column for column in free if _names_readers(table, column, values)]
    reader = choose("reader", stated.reader, readers[:1])
    if not labels:
        named = [c for c in free if column_key(table.header[c]) in LABEL_NAMES]
        labels = [] if (one := _one(table, "label", named)) is None else [one]
    labels = labels or _labels_by_values(table, {c: values[c] for c in free if c not in groups})
    others = [column for column in free if column not in labels]
    unread = [
        column
        for column in others
        if (values[column] and _is_named_like_a_split(table.header[column]))
        or (len(values[column]) <= 8 and any(map(split_in_cell, values[column])))
    ]
    return Columns(labels, split, reader, others, unread if split is None else [])


def holds_flags(values: set[str]) -> bool:
    return values <= FLAGS.keys() | UNCERTAIN_FLAGS


def _holds_a_split(header: str, values: set[str]) -> bool:
    """By its values, or as flags under a name such as `is_test`."""
    if split_named(header):
        return bool(values) and values <= FLAGS.keys()
    named = [value for value in values if split_in_cell(value)]
    if _is_named_like_a_split(header):
        return bool(named)
    return len(values) <= 8 and (len(named) > 1 or (named == list(values) != []))


def _is_named_like_a_split(header: str) -> bool:
    return column_key(header) in _SPLIT_HEADERS or "split" in words(header)


def _names_readers(table: Table, column: int, values: dict[int, set[str]]) -> bool:
    """`annotator` and `rad_id` hold who gave a label, but `expert` may hold the label itself."""
    own = [word for word in words(table.header[column]) if word not in ("id", "name")]
    others = [values[c] for c in values if c not in (column, table.image_column)]
    repeats = len(table.cells(table.image_column)) < len(table.rows)
    holds_labels = not others or (len(values[column]) > 1 and values[column] in others)
    return len(own) == 1 and own[0] in READER_WORDS and (repeats or not holds_labels)


def _labels_by_values(table: Table, values: dict[int, set[str]]) -> list[int]:
    filled = [c for c, own in values.items() if own and not all(parse(cell)[2] for cell in own)]
    likely = [
        column
        for column in filled
        if _ABOUT_THE_IMAGE.isdisjoint(words(table.header[column]))
        and not _holds_ids(values[column])
    ]
    if len(filled) == 1 and _NEVER_A_LABEL.isdisjoint(words(table.header[filled[0]])):
        own = values[filled[0]]
        return [] if _holds_ids(own) and min(map(len, own)) > 3 else filled
    flags = all(holds_flags(values[column]) for column in likely)
    flags &= _DOUBTFUL_FLAGS.isdisjoint(word for c in likely for word in words(table.header[c]))
    if len(likely) <= 1 or flags or are_numbered(table, likely):
        return likely
    names = listing(table.header[column] for column in likely)
    raise StudyError(
        f"{table.path}: cannot tell which of {names} holds the label. "
        "Name it in `columns: {label: NAME}`, or name one 0/1 column per class there."
    )


def are_numbered(table: Table, columns: list[int]) -> bool:
    """Whether the headers are like `reader1` and `reader2`, or `finding_1` and `finding_2`."""
    firsts = {"".join(words(table.header[column])[:1]) for column in columns}
    return len(firsts) == 1 and firsts <= READER_WORDS | LABEL_NAMES | {"tag"}


def _holds_ids(values: set[str]) -> bool:
    return len(values) > _MOST_CODED_CLASSES and all(re.search(r"\d", own) for own in values)


def _one(table: Table, role: str, found: list[int]) -> int | None:
    if len(found) > 1:
        raise StudyError(
            f"{table.path}: {listing(table.header[column] for column in found)} could each be the "
            f"{role} column. Choose one in `columns: {{{role}: NAME}}`."
        )
    return found[0] if found else None
