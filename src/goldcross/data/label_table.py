"""Read gold labels, groups and splits from a table."""

import re
from collections.abc import Callable
from pathlib import Path

from goldcross.data.annotations import SPLIT_NAMES, Annotations
from goldcross.data.names import key
from goldcross.data.tables import Table, is_missing, read_table
from goldcross.errors import StudyError, listing, refuse
from goldcross.files import Settings

_LABEL_COLUMNS = {"label", "labels", "class", "classes", "classname", "diagnosis", "dx", "target"}
_LABEL_COLUMNS |= {"category", "finding", "findings", "findinglabels", "gold", "groundtruth"}
_SPLIT_COLUMNS = {"split", "set", "subset", "partition"}
_GROUP_COLUMNS = {
    word + ending
    for word in ("group", "patient", "subject", "case", "lesion", "slide", "wsi")
    for ending in ("", "id", "no", "no.", "number", "#")
}
_FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}

ReadLabel = Callable[[list[str]], list[str] | None]


def read_label_table(
    path: Path, images: list[str], columns: Settings, *, skip_missing: bool
) -> Annotations:
    table = read_table(path, columns["image"])
    split = _one_column(table, "split", columns["split"], _SPLIT_COLUMNS)
    groups = table.columns_named(_GROUP_COLUMNS)
    if columns["group"] is not None:
        groups = [table.column(name) for name in columns["group"]]
    said, taken = Annotations(), {table.image_column, split, *groups}
    read_label = _label_reader(table, columns["label"], taken, said.notes)

    first_lines, problems, skipped = dict[str, int](), list[str](), 0
    for line, image, cells in table.match(images, problems):
        if image is None:
            skipped += 1
            if not skip_missing:
                problems.append(
                    f"line {line}: no image is named '{cells[table.image_column]}'. Mend the "
                    "name, or set `skip_missing: true` to leave such rows out."
                )
            continue
        try:
            classes = read_label(cells)
            side = None if split is None else _read_split(cells[split])
        except StudyError as error:
            problems.append(f"line {line}: {error}")
            continue
        first = first_lines.setdefault(image, line)
        relabelled = classes is not None and _differ(
            said.labels.setdefault(image, classes), classes
        )
        if relabelled or (side and said.splits.setdefault(image, side) != side):
            problems.append(
                f"lines {first} and {line} disagree about '{image}'. Keep one row per image, "
                "and join labels that occur together with '|'."
            )
        named = (column for column in groups if not is_missing(cells[column]))
        said.groups.setdefault(image, set()).update(
            f"{key(table.header[column])} {key(cells[column])}" for column in named
        )
    refuse(path, problems)
    if skipped:
        said.notes.append(f"{skipped:,} rows of the label table have no image, and are left out.")
    if groups:
        said.notes.append(f"Images are grouped by {listing(table.header[c] for c in groups)}.")
    return said


def _differ(first: list[str], second: list[str]) -> bool:
    return set(map(key, first)) != set(map(key, second))


def _one_column(table: Table, role: str, name: str | None, usual: set[str]) -> int | None:
    if name:
        return table.column(name)
    found = table.columns_named(usual)
    if len(found) > 1:
        raise StudyError(
            f"{table.path}: {listing(table.header[column] for column in found)} could each be the "
            f"{role} column. Choose one in `columns: {{{role}: NAME}}`."
        )
    return found[0] if found else None


def _read_split(cell: str) -> str | None:
    if not is_missing(cell) and key(cell) not in SPLIT_NAMES:
        raise StudyError(f"'{cell}' is no split. Write train, validation or test.")
    return SPLIT_NAMES.get(key(cell))


def _label_reader(
    table: Table, names: list[str] | None, taken: set[int | None], notes: list[str]
) -> ReadLabel:
    if names and len(names) > 1:
        return _flag_reader(table, [table.column(name) for name in names])
    column = _one_column(table, "label", names[0] if names else None, _LABEL_COLUMNS)
    if column is not None:
        return _name_reader(table, column, notes)
    others = [number for number, name in enumerate(table.header) if name and number not in taken]
    if len(others) == 1:
        return _name_reader(table, others[0], notes)
    values = {cells[column] for cells in table.rows.values() for column in others}
    if others and all(is_missing(value) or key(value) in _FLAGS for value in values):
        return _flag_reader(table, others)
    raise StudyError(
        f"{table.path}: cannot tell which of {listing(table.header)} holds the label. Name it in "
        "`columns: {label: NAME}`, or list one 0/1 column per class there."
    )


def _name_reader(table: Table, column: int, notes: list[str]) -> ReadLabel:
    cells = {row[column] for row in table.rows.values()}
    alone = {key(cell) for cell in cells}
    # `carcinoma, NOS` is one class. `mass, nodule` is two, if both also occur alone.
    listed = any("," in cell and alone.issuperset(map(key, cell.split(","))) for cell in cells)
    joiners = re.compile("[|;,]" if listed else "[|;]")

    unknown = {cell for cell in cells if is_missing(cell)} - ({"-"} if "+" in cells else set())
    if marks := sorted(unknown - {""}):
        notes.append(f"Images whose label is {listing(map(repr, marks))} count as unlabelled.")

    def read(row: list[str]) -> list[str] | None:
        if row[column] in unknown:
            return None
        return [name.strip() for name in joiners.split(row[column]) if name.strip()]

    return read


def _flag_reader(table: Table, columns: list[int]) -> ReadLabel:
    def read(row: list[str]) -> list[str] | None:
        if all(is_missing(row[column]) for column in columns):
            return None
        for column in columns:
            if key(row[column]) not in _FLAGS:
                raise StudyError(
                    f"'{table.header[column]}' is '{row[column]}'. Write 0 or 1 in every label "
                    "column, or leave them all empty."
                )
        return [table.header[column] for column in columns if _FLAGS[key(row[column])]]

    return read
