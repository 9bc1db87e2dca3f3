"""Read gold labels and splits from tables, and keep their other columns for finding groups."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from goldcross.base.errors import StudyError, counted, line_numbers, listing, refuse
from goldcross.data.annotations import Annotations
from goldcross.data.columns import ColumnRoles, find_columns, holds_flags
from goldcross.data.finder import ImageFinder
from goldcross.data.group_clues import is_group_name, require_filled_down, require_whole_ids
from goldcross.data.label_cells import ERROR_CELLS, is_broken
from goldcross.data.label_columns import label_readers
from goldcross.data.names import (
    FLAGS,
    column_key,
    is_missing,
    key,
    split_in_cell,
    split_named,
    words,
)
from goldcross.data.readings import Reading, combine_readings
from goldcross.data.settings import ColumnNames, LabelSettings
from goldcross.data.tables import Table, read_table

_MOST_ERRORS, _MOST_SPLITS_LISTED = 0.05, 8
_BOX_COLUMNS = {"xmin", "x", "x1", "bbox", "box", "w"}


def read_label_tables(
    paths: list[Path],
    finder: ImageFinder,
    annotations: Annotations,
    settings: LabelSettings,
    *,
    has_main: bool,
    within: str = "",
) -> None:
    """Add what the tables say to `annotations`.

    With `has_main`, the first table is the one that the study's `columns` describes. Later tables
    are read like it. `within` is the folder among the images to which the ids are relative.
    """
    splits_by_path = {path: _split_in_name(path) for path in paths}
    for number, path in enumerate(paths):
        is_main = has_main and not number
        table = _read_with_image_column(path, finder, settings.columns, is_main=is_main)
        stated = (
            settings.columns if is_main else _columns_of_later_table(table, annotations, settings)
        )
        groups = _group_columns(table, stated)
        roles = find_columns(table, stated, groups)
        if is_main:
            _record_columns(table, roles, annotations)
        # Tables such as train.csv and test.csv give the split between them.
        table_split = splits_by_path[path] if len(set(splits_by_path.values())) > 1 else None
        rows = _matched_rows(table, finder, annotations, within, skip_missing=settings.skip_missing)
        _read_rows(table, roles, rows, annotations, settings, table_split)


def _read_with_image_column(
    path: Path, finder: ImageFinder, stated: ColumnNames, *, is_main: bool
) -> Table:
    """A later table's image column is found by its values, or else by the first table's header."""
    try:
        return read_table(path, stated.image if is_main else None, finder)
    except StudyError:
        if is_main or not stated.image:
            raise
        return read_table(path, stated.image, finder)


def _split_in_name(path: Path) -> str | None:
    splits = {split_named(word) for word in words(path.stem)} - {None}
    return splits.pop() if len(splits) == 1 else None


def _columns_of_later_table(
    table: Table, annotations: Annotations, settings: LabelSettings
) -> ColumnNames:
    """The columns to read in a later table: those of the first table, or one for each class."""

    def present(names: Iterable[str]) -> list[str]:
        return [name for name in names if table.columns_named({column_key(name)})]

    first = annotations.columns.get("label", [])
    seen = {key(name): name for names in annotations.labels.values() for name in names}.values()
    classes = dict(settings.classes).values()
    known = [list(dict.fromkeys(names)) for names in (classes, first if len(first) > 1 else seen)]
    # Every class needs its flag column. A missing one would be read as a finding that is absent.
    flags = max(known, key=lambda names: len(present(names)))
    if len(first) > 1 and 0 < len(present(first)) < len(first):
        absent = [name for name in first if name not in present(first)]
        raise StudyError(
            f"{table.path}: lacks the first table's columns {listing(absent)}. Add them."
        )
    return ColumnNames(
        label=flags if len(present(flags)) > 1 else present(first[:1]) or None,
        group=present(settings.columns.group or ()) or None,
        split=next(iter(present(annotations.columns.get("split", ()))), None),
        reader=next(iter(present(annotations.columns.get("reader", ()))), None),
    )


def _group_columns(table: Table, stated: ColumnNames) -> list[int]:
    if stated.group is not None:
        return [table.column(name) for name in stated.group]
    named = (column for column, name in enumerate(table.header) if is_group_name(name))
    return [column for column in named if not holds_flags(table.values(column))]


def _record_columns(table: Table, roles: ColumnRoles, annotations: Annotations) -> None:
    by_role = {"image": [table.image_column], "label": roles.labels}
    by_role |= {
        role: [c] for role in ("split", "reader") if (c := getattr(roles, role)) is not None
    }
    annotations.columns |= {role: [table.header[c] for c in used] for role, used in by_role.items()}
    annotations.headers = table.header
    names = listing(f"'{key(name)}'" for name in annotations.columns["label"])
    if names:
        annotations.add_note(f"Labels are read from {names}.", "source")


class _MatchedRows(NamedTuple):
    images: dict[int, str]  # By line.
    problems: list[str]


def _matched_rows(
    table: Table, finder: ImageFinder, annotations: Annotations, within: str, *, skip_missing: bool
) -> _MatchedRows:
    """Match each row to its image. A mask's row is skipped, and a copy's goes to the original."""
    matched, left_out, skipped = _MatchedRows({}, []), ImageFinder(annotations.left_out), 0
    for line, image, cells in table.match(finder, matched.problems, within):
        wanted = cells[table.image_column]
        if image is None and (spare := left_out.match(wanted).images):
            image = annotations.left_out[spare[0]] if len(spare) == 1 else ""
        if image:
            matched.images[line] = image
        elif image is None and skip_missing:
            skipped += 1
        elif image is None:
            matched.problems.append(_no_image_problem(line, wanted, finder))
    if skipped:
        annotations.add_note(
            f"Left out, as they have no image: {counted(skipped, 'row')} of the table."
        )
    return matched


def _read_rows(
    table: Table,
    roles: ColumnRoles,
    rows: _MatchedRows,
    annotations: Annotations,
    settings: LabelSettings,
    table_split: str | None,
) -> None:
    """Add the rows' labels, splits and possible groups. One error lists all the faulty rows."""
    split_columns = [roles.split] if roles.split is not None and settings.keep_split else []
    unlabelled = _few_error_cells(table, roles.labels, annotations)
    if split_columns:
        _require_splits(table, split_columns[0])
    _require_values(table, [*([] if unlabelled else roles.labels), *split_columns])
    readers = label_readers(table, roles, annotations, settings)
    group_columns = _possible_group_columns(table, roles, settings)
    readings: dict[str, list[Reading]] = defaultdict(list)
    problems = list(rows.problems)
    for line, image in rows.images.items():
        cells = table.rows[line]
        try:
            row_reader = "" if roles.reader is None else cells[roles.reader]
            for reader, read in readers.items() if line not in unlabelled else ():
                if (classes := read(cells)) is not None:
                    readings[image].append(Reading(line, reader or row_reader, classes))
            row_split = (
                _read_split(table, split_columns[0], cells) if split_columns else table_split
            )
        except StudyError as error:
            problems.append(f"line {line}: {error}")
            continue
        if row_split and annotations.splits.setdefault(image, row_split) != row_split:
            problems.append(f"line {line}: '{image}' is in two splits. Keep it in one.")
        for name, column in group_columns.items():
            if not is_missing(cells[column]):
                annotations.other_columns[name][image].add(cells[column])
    has_boxes = bool(table.columns_named(_BOX_COLUMNS))
    joined = has_boxes or settings.task == "multi-label"
    problems += combine_readings(readings, annotations, table.path, rows_are_findings=joined)
    refuse(table.path, problems)
    for column in roles.unread_splits:
        annotations.add_note(
            f"The column '{table.header[column]}' is not used as a split, as its values are not "
            "train, validation or test."
        )


def _possible_group_columns(
    table: Table, roles: ColumnRoles, settings: LabelSettings
) -> dict[str, int]:
    """The columns that may hold groups, by the name that they have in the first table."""
    stated = settings.columns.group
    if stated is None:
        kept = {table.header[column]: column for column in roles.others}
        kept = {n: c for n, c in kept.items() if settings.find_groups or is_group_name(n)}
    else:
        kept = {n: c for n in stated for c in table.columns_named({column_key(n)})}
        # A later table may have another name for the patient.
        if stated and not kept:
            kept = {table.header[c]: c for c in roles.others if is_group_name(table.header[c])}
    for column in kept.values():
        require_whole_ids(table, column)
    certain = [column for name, column in kept.items() if stated or is_group_name(name)]
    _require_values(table, certain)
    for column in certain:
        require_filled_down(table, column)
    return kept


def _no_image_problem(line: int, wanted: str, finder: ImageFinder) -> str:
    problem = f"no image is named '{wanted}'. Correct the name"
    if (match := finder.match(wanted)).images:
        problem = (
            f"no image is named '{wanted}': its folder is not the one that holds "
            f"'{match.images[0]}'. Give the folder that holds all sites or splits as the images"
        )
    return f"line {line}: {problem}, or set `skip_missing: true` to leave such rows out."


def _few_error_cells(table: Table, columns: list[int], annotations: Annotations) -> set[int]:
    """The lines whose label is an error cell, if they are few enough to count as unlabelled."""
    causes = {cell: is_broken(cell) for column in columns for cell in table.cells(column)}
    lines = {n for n, row in table.rows.items() if any(causes[row[column]] for column in columns)}
    if set(causes.values()) != {None, ERROR_CELLS} or len(lines) > _MOST_ERRORS * len(table.rows):
        return set()
    annotations.add_note(
        f"The label table has error cells, such as #REF!, on {line_numbers(lines)}. "
        "Those images count as unlabelled."
    )
    return lines


def _require_values(table: Table, columns: list[int]) -> None:
    """Refuse the columns if they hold formulas or error cells."""
    problems = []
    for column in columns:
        causes = {cell: cause for cell in table.cells(column) if (cause := is_broken(cell))}
        for cause in sorted(set(causes.values())):
            lines = [line for line, row in table.rows.items() if causes.get(row[column]) == cause]
            problems.append(f"{line_numbers(lines)}: '{table.header[column]}' holds {cause}.")
    refuse(table.path, problems)


def _require_splits(table: Table, column: int) -> None:
    """Refuse values that are not splits. Each is reported once, with all of its lines."""
    problems = []
    for cell, cells in {row[column]: row for row in table.rows.values()}.items():
        try:
            _read_split(table, column, cells)
        except StudyError as error:
            lines = (line for line, row in table.rows.items() if row[column] == cell)
            problems.append(f"{line_numbers(lines)}: {error}")
        if len(problems) == _MOST_SPLITS_LISTED:
            break
    refuse(table.path, problems)


def _read_split(table: Table, column: int, cells: list[str]) -> str | None:
    """The row's split, from its name or from a flag under a header such as `is_test`."""
    if is_missing(cell := cells[column]):
        return None
    if key(cell) in FLAGS and (flagged := split_named(table.header[column])):
        return flagged if FLAGS[key(cell)] else "test" if flagged == "train" else "train"
    if split := split_in_cell(cell):
        return split
    raise StudyError(f"'{cell}' is no split. Write train, validation or test.")
