"""Read gold labels, groups and splits from a table."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from goldcross.data.annotations import SPLIT_NAMES, Annotations
from goldcross.data.columns import FLAGS, Columns, find_columns
from goldcross.data.names import key
from goldcross.data.tables import Table, column_key, is_missing, read_table
from goldcross.errors import StudyError, listing, refuse
from goldcross.files import Settings

ReadLabel = Callable[[list[str]], list[str] | None]


def read_label_table(
    path: Path, images: list[str], columns: Settings, *, skip_missing: bool
) -> Annotations:
    table, said = read_table(path, columns["image"]), Annotations()
    found = find_columns(table, columns)
    _read_rows(table, found, images, said, skip_missing=skip_missing)
    split = [] if found.split is None else [found.split]
    roles = {"image": [table.image_column], "label": found.labels, "group": found.groups}
    for role, used in (roles | {"split": split}).items():
        said.columns[role] = [table.header[column] for column in used]
        if used and role in ("label", "group"):
            names = listing(f"'{key(name)}'" for name in said.columns[role])
            said.notes.append(f"{role.title()}s are read from {names}.")
    return said


def add_label_table(
    path: Path, images: list[str], said: Annotations, classes: Iterable[str]
) -> None:
    """A later batch of labels. It shares the first table's group columns, where it has them."""
    table = read_table(path, None)

    def present(names: Iterable[str]) -> list[str]:
        return [name for name in names if table.columns_named({column_key(name)})]

    # Flags must be there for every class, or an empty column would pass for absent findings.
    first = said.columns.get("label", [])
    seen = {key(name): name for names in said.labels.values() for name in names}.values()
    known = [list(dict.fromkeys(names)) for names in (classes, first if len(first) > 1 else seen)]
    flags = max(known, key=lambda names: len(present(names)))
    stated = {"label": flags if len(present(flags)) > 1 else None, "split": None}
    found = find_columns(table, stated | {"group": present(said.columns.get("group", ())) or None})
    _read_rows(table, found, images, said, skip_missing=False)


def _read_rows(
    table: Table, found: Columns, images: list[str], said: Annotations, *, skip_missing: bool
) -> None:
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
            rows = (
                f"lines {first} and {line}" if first < line else f"line {line} and earlier labels"
            )
            problems.append(
                f"{rows} disagree about '{image}'. Keep one row per image, "
                "and join labels that occur together with '|'."
            )
        named = (column for column in groups if not is_missing(cells[column]))
        said.groups.setdefault(image, set()).update(
            f"{key(table.header[column])} {key(cells[column])}" for column in named
        )
    refuse(table.path, problems)
    if skipped:
        said.notes.append(f"{skipped:,} rows of the label table have no image, and are left out.")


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
    if "" in cells and any(map(joiners.search, cells)):
        notes.append(
            "Rows with an empty label count as unlabelled. For an image with no finding, write a "
            "class such as 'No Finding', or use one 0/1 column per class."
        )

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
