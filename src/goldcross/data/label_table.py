"""Read gold labels, groups and splits from a table."""

import re
from collections.abc import Callable
from pathlib import Path

from goldcross.data.annotations import SPLIT_NAMES, Annotations
from goldcross.data.columns import FLAGS, find_columns
from goldcross.data.names import key
from goldcross.data.tables import Table, is_missing, read_table
from goldcross.errors import StudyError, listing, refuse
from goldcross.files import Settings

ReadLabel = Callable[[list[str]], list[str] | None]


def read_label_table(
    path: Path, images: list[str], columns: Settings, *, skip_missing: bool
) -> Annotations:
    table = read_table(path, columns["image"])
    found, said = find_columns(table, columns), Annotations()
    groups, split = found.groups, found.split
    if len(found.labels) > 1:
        read_label = _flag_reader(table, found.labels)
    else:
        read_label = _name_reader(table, found.labels[0], said.notes)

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
    for role, used in (("Labels", found.labels), ("Groups", groups)):
        if used:
            names = listing(f"'{key(table.header[column])}'" for column in used)
            said.notes.append(f"{role} are read from {names}.")
    return said


def _differ(first: list[str], second: list[str]) -> bool:
    return set(map(key, first)) != set(map(key, second))


def _read_split(cell: str) -> str | None:
    if not is_missing(cell) and key(cell) not in SPLIT_NAMES:
        raise StudyError(f"'{cell}' is no split. Write train, validation or test.")
    return SPLIT_NAMES.get(key(cell))


def _name_reader(table: Table, column: int, notes: list[str]) -> ReadLabel:
    cells = {row[column] for row in table.rows.values()}
    alone = {key(cell) for cell in cells}
    # `carcinoma, NOS` is one class. `mass, nodule` is two, if both also occur alone.
    listed = any("," in cell and alone.issuperset(map(key, cell.split(","))) for cell in alone)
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
            if key(row[column]) not in FLAGS:
                raise StudyError(
                    f"'{table.header[column]}' is '{row[column]}'. Write 0 or 1 in every label "
                    "column, or leave them all empty."
                )
        return [table.header[column] for column in columns if FLAGS[key(row[column])]]

    return read
