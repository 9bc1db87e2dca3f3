"""Take in the answers to a batch: a sheet, the file that its page saves, or an export."""

import csv
import re
from dataclasses import dataclass, replace
from pathlib import Path

from goldcross.base.errors import StudyError, counted, line_numbers, refuse
from goldcross.data.answer_words import Said, Special
from goldcross.data.answers import Answer
from goldcross.data.finder import ImageFinder
from goldcross.data.label_cells import name_reader
from goldcross.data.names import LABEL_NAMES, column_key, is_missing, key
from goldcross.data.tables import Table, read_table
from goldcross.loop.batches import item_id
from goldcross.loop.study import OpenStudy, Pick, clean_name

ID_COLUMN = "goldcross_id"  # In Label Studio's tasks, whose `image` is the picture itself.
_PEOPLE = {"who", "annotator"}
_LONGEST_CELL = 2**31 - 1


@dataclass(frozen=True)
class Added:
    new: int
    unsure: int  # Of the new ones.
    known: int
    empty: int


def add_answers(study: OpenStudy, path: Path, who: str | None, usual_who: str) -> Added:
    """Add all of the file's new answers, or on any mistake, none.

    `who` replaces the one name that the file gives. `usual_who` serves where it gives none.
    """
    table = _read(path)
    labels, problems = _label_column(table), list[str]()
    handed, people = _handed_out_rows(study, table, labels), _people(table, who, usual_who)
    split = name_reader(table.cells(labels), set(map(key, study.dataset.classes)))
    found: dict[tuple[str, str], tuple[int, Answer]] = {}
    empty = 0
    for line, row in handed.items():
        cell = table.rows[line][labels]
        if not cell:
            empty += 1
            continue
        try:
            if not (image := study.reader.find(row)):
                raise StudyError(f"'{row.image}' has gone. Put it back, or delete this row.")
            said = _said(study, cell, split(cell) if re.match(r'\[\{|\{"', cell) else [cell])
            answer = study.new_row(Pick(image, row.picked), said, people[line], row.batch)
            answer = replace(answer, content=row.content)  # The file may have changed since.
        except StudyError as error:
            problems.append(f"line {line}: {error}")
            continue
        first, earlier = found.setdefault((image, key(answer.who)), (line, answer))
        if earlier.label != answer.label:
            problems.append(f"lines {first} and {line} disagree about one image. Keep one.")
    refuse(path, problems)
    if not found:
        raise StudyError(f"{path}: its column `label` is empty. Fill it in, and save the file.")

    with study.answers.locked():
        # Only what this batch has said counts as known. So adding a file again does not undo a
        # correction that was made on the page since.
        known = {_place(own): key(own.label) for own in study.answers.read().values()}
        new = [own for _, own in found.values() if known.get(_place(own)) != key(own.label)]
        if not (who or table.columns_named(_PEOPLE)):
            _require_no_change(study, path, new, known)
        if new:
            study.answers.append(new)
    unsure = sum(own.label == study.words.text(Special.UNSURE) for own in new)
    return Added(len(new), unsure, len(found) - len(new), empty)


def _place(answer: Answer) -> str:
    return f"{item_id(answer)} {key(answer.who)}"


def _require_no_change(
    study: OpenStudy, path: Path, new: list[Answer], known: dict[str, str]
) -> None:
    """A sheet names nobody. So it may be a correction, or a second expert's opinion."""
    unsure = study.words.text(Special.UNSURE)
    if changed := [own for own in new if known.get(_place(own), unsure) != unsure]:
        raise StudyError(
            f"{path}: differs from {counted(len(changed), 'answer')} added before, under the name "
            f"'{changed[0].who}'. If it corrects them, give that name with --who. If it is another "
            "expert's, give theirs. Nothing was added."
        )


def _read(path: Path) -> Table:
    if path.suffix.lower() in (".html", ".htm"):
        raise StudyError(
            f"{path}: is the page, which holds no answers. Ask for the CSV file that its button "
            "'Save answers' writes."
        )
    csv.field_size_limit(_LONGEST_CELL)  # Label Studio's CSV holds the pictures too.
    try:
        return read_table(path, None)
    except StudyError as error:
        if "`columns:" not in str(error):
            raise
        raise StudyError(
            f"{path}: found no header row with one column `image` and one `label`. Keep the "
            "header that `goldcross next` wrote."
        ) from error


def _label_column(table: Table) -> int:
    columns = table.columns_named({"label"}) or table.columns_named(LABEL_NAMES)
    if len(columns) != 1:
        raise StudyError(
            f"{table.path}: needs one column `label`, with the answers. From Label Studio, export "
            "the tasks after they have been labelled."
        )
    return columns[0]


def _handed_out_rows(study: OpenStudy, table: Table, labels: int) -> dict[int, Answer]:
    """By each line of the file, the row of the record that it answers. `labels` is a column."""
    rows = study.handed_out()
    for column in table.columns_named({"batch"}):
        batches = table.cells(column)
        rows = [row for row in rows if row.batch in batches]
    (ids, *_) = table.columns_named({column_key(ID_COLUMN)}) or [table.image_column]
    if any(re.match(r"batch\w+-sha", cell) for cell in table.cells(ids)):
        by_id = {item_id(row): row for row in rows}
        found = {line: by_id.get(cells[ids]) for line, cells in table.rows.items()}
    else:
        # A sheet has the names of its time. Only one that was written again has those of today.
        by_name = {image: row for row in rows if (image := study.reader.find(row))}
        by_name |= {row.image: row for row in rows}
        problems: list[str] = []
        found = {
            line: by_name.get(image or "")
            for line, image, cells in table.match(ImageFinder(by_name), problems)
            if cells[ids] or cells[labels]
        }
        refuse(table.path, problems)
    if foreign := [line for line, row in found.items() if not row]:
        raise StudyError(
            f"{table.path}, {line_numbers(foreign)}: {study.path} has not handed out these images, "
            f"as its record {study.batches.path.name} shows. Nothing was added. If the file is "
            "another study's, name that study. Labels of your own choosing go in `more_labels`."
        )
    return {line: row for line, row in found.items() if row}


def _people(table: Table, who: str | None, usual_who: str) -> dict[int, str]:
    """Who gave each line's answer."""
    names = dict.fromkeys(table.rows, "")
    for column in table.columns_named(_PEOPLE)[:1]:
        names = {line: cells[column] for line, cells in table.rows.items()}
    if who and len(set(map(key, names.values())) - {""}) > 1:
        raise StudyError(f"{table.path}: names several people already. Leave out --who.")
    named = {
        line: f"Label Studio user {name}" if name.isdecimal() else name
        for line, name in names.items()
    }
    return {line: clean_name(who or name or usual_who) for line, name in named.items()}


def _said(study: OpenStudy, cell: str, parts: list[str]) -> Said:
    """`parts` holds the choices in a cell of Label Studio's, or else just the cell."""
    if is_missing(cell) and key(cell) not in map(key, study.dataset.classes):
        return Special.UNSURE  # Such as `?` or `n/a`.
    said = list(map(study.words.parse, parts))
    if not said or any(isinstance(own, Special) for own in said):
        return Special.UNSURE
    if len(said) > 1 and not all(said):
        raise StudyError("`none` is chosen beside a class. Keep one of them.")
    return frozenset(name for own in said if isinstance(own, frozenset) for name in own)
