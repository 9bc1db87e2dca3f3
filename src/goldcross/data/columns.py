"""Tell which columns of a label table hold the labels, the split and the readers."""

import re
from dataclasses import dataclass

from goldcross.base.errors import StudyError, listing
from goldcross.data.finder import parse
from goldcross.data.header import is_row_number
from goldcross.data.label_cells import UNCERTAIN_FLAGS
from goldcross.data.names import FLAGS, LABEL_NAMES, column_key, split_in_cell, split_named, words
from goldcross.data.settings import ColumnNames
from goldcross.data.tables import Table

READER_WORDS = {"reader", "rater", "annotator", "radiologist", "rad", "observer", "grader"}
READER_WORDS |= {"reviewer", "expert", "pathologist", "labeler", "labeller", "worker"}
# Columns with these words describe the patient or the file, so they are not taken for labels.
_ABOUT_THE_IMAGE = {"sex", "gender", "age", "view", "frontal", "ap", "laterality", "date", "time"}
_NEVER_A_LABEL = {"mag", "magnification", "fold", "width", "height", "created", "updated"}
_ABOUT_THE_IMAGE |= {"id", "agreement", "comment", "comments", "note", "notes", "remark", "remarks"}
_ABOUT_THE_IMAGE |= _NEVER_A_LABEL
# A 0/1 column with one of these words may not be a finding, so the user must name the labels.
_AMBIGUOUS_FLAGS = {"male", "female", "smoker", "smoking", "biopsy", "implant", "dr", "consensus"}
_SPLIT_HEADERS = {"set", "setid", "subset", "partition", "fold", "kfold", "phase", "usage"}
_MOST_CODED_CLASSES = 20


@dataclass(frozen=True)
class ColumnRoles:
    """Which columns of a table play which role, by their positions."""

    # One column of class names, one 0/1 column per class, or one column per reader or finding.
    labels: list[int]
    split: int | None
    reader: int | None
    others: list[int]  # Any of these may hold patients.
    unread_splits: list[int]  # They look like split columns, but cannot be read as one.


def find_columns(table: Table, stated: ColumnNames, groups: list[int]) -> ColumnRoles:
    """Give each role to the column that is `stated` for it, or else find one by headers and values.

    `groups` are the columns that are known to hold groups. They are never taken for labels.
    """
    unassigned = [
        column
        for column, name in enumerate(table.header)
        if column != table.image_column and not is_row_number(name)
    ]
    values = {column: table.values(column) for column in range(len(table.header))}
    labels = [table.column(name) for name in stated.label or ()]
    unassigned = [column for column in unassigned if column not in labels]

    def choose(role: str, name: str | None, found: list[int]) -> int | None:
        column = table.column(name) if name else _only_column(table, role, found)
        unassigned[:] = [other for other in unassigned if other != column]
        return column

    splits = table.columns_named({"split"})
    splits = splits or [c for c in unassigned if _holds_a_split(table.header[c], values[c])]
    split = choose("split", stated.split, splits)
    readers = [column for column in unassigned if _names_readers(table, column, values)]
    reader = choose("reader", stated.reader, readers[:1])
    if not labels:
        named = [c for c in unassigned if column_key(table.header[c]) in LABEL_NAMES]
        labels = [] if (only := _only_column(table, "label", named)) is None else [only]
    labels = labels or _labels_by_values(
        table, {c: values[c] for c in unassigned if c not in groups}
    )
    others = [column for column in unassigned if column not in labels]
    unread = [
        column
        for column in others
        if (values[column] and _is_named_like_a_split(table.header[column]))
        or (len(values[column]) <= 8 and any(map(split_in_cell, values[column])))
    ]
    return ColumnRoles(labels, split, reader, others, unread if split is None else [])


def holds_flags(values: set[str]) -> bool:
    """Whether all values mean yes, no or uncertain."""
    return values <= FLAGS.keys() | UNCERTAIN_FLAGS


def _holds_a_split(header: str, values: set[str]) -> bool:
    """Whether the column holds names of splits, or flags under a header such as `is_test`."""
    if split_named(header):
        return bool(values) and values <= FLAGS.keys()
    named = [value for value in values if split_in_cell(value)]
    if _is_named_like_a_split(header):
        return bool(named)
    return len(values) <= 8 and (len(named) > 1 or (named == list(values) != []))


def _is_named_like_a_split(header: str) -> bool:
    return column_key(header) in _SPLIT_HEADERS or "split" in words(header)


def _names_readers(table: Table, column: int, values: dict[int, set[str]]) -> bool:
    """Whether the column says who gave each row's label, as `annotator` or `rad_id` does.

    The header alone cannot tell, because a column named `expert` may hold the label itself.
    """
    header_words = [word for word in words(table.header[column]) if word not in ("id", "name")]
    others = [values[c] for c in values if c not in (column, table.image_column)]
    repeats = len(table.cells(table.image_column)) < len(table.rows)
    holds_labels = not others or (len(values[column]) > 1 and values[column] in others)
    return (
        len(header_words) == 1 and header_words[0] in READER_WORDS and (repeats or not holds_labels)
    )


def _labels_by_values(table: Table, values: dict[int, set[str]]) -> list[int]:
    """The label columns of a table in which no header says `label` or the like."""
    filled = [
        column
        for column, cells in values.items()
        if cells and not all(parse(cell).suffix for cell in cells)
    ]
    likely = [
        column
        for column in filled
        if _ABOUT_THE_IMAGE.isdisjoint(words(table.header[column]))
        and not _holds_ids(values[column])
    ]
    if len(filled) == 1 and _NEVER_A_LABEL.isdisjoint(words(table.header[filled[0]])):
        cells = values[filled[0]]
        return [] if _holds_ids(cells) and min(map(len, cells)) > 3 else filled
    flags = all(holds_flags(values[column]) for column in likely)
    flags &= _AMBIGUOUS_FLAGS.isdisjoint(word for c in likely for word in words(table.header[c]))
    if len(likely) <= 1 or flags or are_numbered(table, likely):
        return likely
    names = listing(table.header[column] for column in likely)
    raise StudyError(
        f"{table.path}: cannot tell which of {names} holds the label. "
        "Name it in `columns: {label: NAME}`, or name one 0/1 column per class there."
    )


def are_numbered(table: Table, columns: list[int]) -> bool:
    """Whether the headers are like `reader1` and `reader2`, or `finding_1` and `finding_2`."""
    first_words = {"".join(words(table.header[column])[:1]) for column in columns}
    return len(first_words) == 1 and first_words <= READER_WORDS | LABEL_NAMES | {"tag"}


def _holds_ids(values: set[str]) -> bool:
    return len(values) > _MOST_CODED_CLASSES and all(re.search(r"\d", value) for value in values)


def _only_column(table: Table, role: str, found: list[int]) -> int | None:
    if len(found) > 1:
        raise StudyError(
            f"{table.path}: {listing(table.header[column] for column in found)} could each be the "
            f"{role} column. Choose one in `columns: {{{role}: NAME}}`."
        )
    return found[0] if found else None
