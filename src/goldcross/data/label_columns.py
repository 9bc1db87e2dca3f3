"""Turn the label columns of a row into class names, whichever way the table holds them."""

import re
from collections.abc import Callable

from goldcross.base.errors import StudyError, line_numbers, listing
from goldcross.data.annotations import Annotations
from goldcross.data.columns import READER_WORDS, ColumnRoles, are_numbered, holds_flags
from goldcross.data.label_cells import UNCERTAIN_FLAGS, name_reader
from goldcross.data.names import FLAGS, LABEL_NAMES, column_key, is_missing, key, words
from goldcross.data.settings import LabelSettings
from goldcross.data.spellings import ASK_ABOUT_UNCERTAIN
from goldcross.data.tables import Table

# Takes a row's cells, and returns its class names, or None if the row gives no label.
ReadLabel = Callable[[list[str]], list[str] | None]


def label_readers(
    table: Table, roles: ColumnRoles, annotations: Annotations, settings: LabelSettings
) -> dict[str, ReadLabel]:
    """The functions that read a row's label.

    If each human reader has a column, there is one function per reader, under that column's header.
    Otherwise there is one, under an empty name.
    """
    columns, headers = roles.labels, [table.header[column] for column in roles.labels]
    if not columns:
        return {}
    if len(columns) == 1:
        read = _name_reader(table, columns[0], annotations, settings)
        return {"": _where_present(table, roles, read)}
    numbered = are_numbered(table, columns)
    if numbered and words(headers[0])[0] in READER_WORDS:
        return {table.header[c]: _name_reader(table, c, annotations, settings) for c in columns}
    if not numbered or all(holds_flags(table.values(column)) for column in columns):
        return {"": _flag_reader(table, columns, annotations, settings.uncertain)}
    each = [_name_reader(table, column, Annotations(), settings) for column in columns]
    return {"": lambda row: [name for read in each for name in read(row) or ()] or None}


def _where_present(table: Table, roles: ColumnRoles, read: ReadLabel) -> ReadLabel:
    """Adapt `read` to a long table, if this is one.

    A long table has a row for every image and finding, and a column that says if the finding is
    present.
    """
    images, findings = (table.cells(column) for column in (table.image_column, roles.labels[0]))
    flags = [c for c in roles.others if {FLAGS.get(v) for v in table.values(c)} == {True, False}]
    pairs = {(row[table.image_column], row[roles.labels[0]]) for row in table.rows.values()}
    if len(flags) != 1 or len(findings) < 2 or len(pairs) < 0.9 * len(images) * len(findings):
        return read
    return lambda row: read(row) if FLAGS.get(key(row[flags[0]])) else []


def _name_reader(
    table: Table, column: int, annotations: Annotations, settings: LabelSettings
) -> ReadLabel:
    """Read a column that holds class names."""
    cells = table.cells(column)
    stated = {key(label) for label, _ in settings.classes}
    names_in = name_reader(cells, {name for name in stated if not re.search(r"[][{}|;]", name)})
    unknown = {cell for cell in cells if is_missing(cell)} - ({"-"} if "+" in cells else set())
    if marks := sorted(unknown - {""}):
        annotations.add_note(
            f"Images whose label is {listing(map(repr, marks))} count as unlabelled."
        )
    if "" in cells and any(len(names_in(cell)) > 1 for cell in cells):
        annotations.add_note(
            "Rows with an empty label count as unlabelled. For an image with no finding, write a "
            "class such as 'No Finding', or use one 0/1 column per class."
        )
    # Beside 0 and 1, -1 marks an uncertain flag, unless `classes` lists it.
    values, header = table.values(column), table.header[column]
    is_flag = values == {"-1", "0", "1"} or (
        values == {"-1", "1"} and "" in cells and column_key(header) not in LABEL_NAMES
    )
    uncertain = (
        _meaning_of_uncertain(table, [column], annotations, settings.uncertain)
        if is_flag and "-1" not in stated
        else ""
    )

    def read(row: list[str]) -> list[str] | None:
        if row[column] in unknown:
            return None
        if uncertain and key(row[column]) == "-1":
            return {"present": ["1"], "absent": ["0"]}.get(uncertain)
        return names_in(row[column])

    return read


def _flag_reader(
    table: Table, columns: list[int], annotations: Annotations, stated: str | None
) -> ReadLabel:
    """Read one 0/1 column per class. `stated` is the study's `uncertain` setting."""
    uncertain = _meaning_of_uncertain(table, columns, annotations, stated)
    # Roboflow has a column for the images with no label.
    no_label_columns = [c for c in columns if key(table.header[c]) in ("unlabeled", "unlabelled")]
    columns = [column for column in columns if column not in no_label_columns]
    blanks = [[is_missing(row[column]) for column in columns] for row in table.rows.values()]
    blanks = [row for row in blanks if not all(row)]
    never_filled = [column for n, column in enumerate(columns) if all(row[n] for row in blanks)]
    if blanks and never_filled:
        raise StudyError(
            f"{table.path}: '{table.header[never_filled[0]]}' is empty in every row. Write 0 "
            "where the finding is absent, and 1 where it is present."
        )
    if count := sum(map(sum, blanks)):
        annotations.add_note(
            f"{count:,} empty flags count as absent findings. A row with no flag is unlabelled."
        )

    def read(row: list[str]) -> list[str] | None:
        flags = {c: key(row[c]) for c in columns if not is_missing(row[c])}
        for column, flag in flags.items():
            if flag not in FLAGS and flag not in UNCERTAIN_FLAGS:
                raise StudyError(f"'{table.header[column]}' is '{row[column]}'. Write 0 or 1.")
        if not flags or any(FLAGS.get(key(row[column])) for column in no_label_columns):
            return None
        if uncertain == "unlabelled" and not UNCERTAIN_FLAGS.isdisjoint(flags.values()):
            return None
        return [
            table.header[c] for c, flag in flags.items() if FLAGS.get(flag, uncertain == "present")
        ]

    return read


def _meaning_of_uncertain(
    table: Table, columns: list[int], annotations: Annotations, stated: str | None
) -> str:
    """`absent`, `present` or `unlabelled`. It is empty if the columns have no uncertain flag."""
    lines = [
        line
        for line, row in table.rows.items()
        for column in columns
        if key(row[column]) in UNCERTAIN_FLAGS
    ]
    if lines and not stated:
        as_class = " If -1 is a class, list it in `classes`." * (len(columns) == 1)
        raise StudyError(
            f"{table.path}: {line_numbers(lines)}: {len(lines):,} flags are uncertain, such as -1. "
            f"{ASK_ABOUT_UNCERTAIN}{as_class}"
        )
    if lines:
        annotations.add_note(f"{len(lines):,} uncertain flags count as {stated}.")
    return str(stated) if lines else ""
