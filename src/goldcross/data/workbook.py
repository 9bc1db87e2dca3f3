"""Read a spreadsheet's cells as the text that it shows."""

import re
import warnings
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from goldcross.base.errors import StudyError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls", ".ods")
_LEAST_ROUNDED = 10**15  # A spreadsheet keeps 15 digits of a number.

Sheet = list[list[str]]
_Position = tuple[int, int]  # A cell's row and column.


def read_sheets(path: Path) -> dict[str, Sheet]:
    """The visible sheets, by name. Merged cells all get their value."""
    import python_calamine as calamine

    try:
        book, sheets, merged = calamine.load_workbook(path), {}, {}
        for about in book.sheets_metadata:
            if about.visible == calamine.SheetVisibleEnum.Visible:
                has_merges = path.suffix.lower() != ".ods"
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=has_merges)
                rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
                sheets[about.name] = [list(map(_text, row)) for row in rows]
                merged[about.name] = sheet.merged_cell_ranges if has_merges else []
        if path.suffix.lower() in (".xlsx", ".xlsm"):
            _add_formats_and_formulas(path, sheets)
    except (OSError, zipfile.BadZipFile, calamine.CalamineError) as error:
        raise StudyError(
            f"{path}: cannot be read as a workbook ({error}). Save it again, with no password."
        ) from error
    return {name: _unmerged(rows, merged[name]) for name, rows in sheets.items()}


def _text(cell: object) -> str:
    if isinstance(cell, float | int) and abs(cell) >= _LEAST_ROUNDED:
        return f"{cell:.14E}"
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return " ".join(str(getattr(cell, "value", cell)).splitlines())  # An error has a `value`.


def _add_formats_and_formulas(path: Path, sheets: dict[str, Sheet]) -> None:
    """Put back the zeros that a format shows, and write out formulas that have no saved value.

    calamine reads neither formats nor formulas.
    """
    import openpyxl

    blank_formulas = {}
    with warnings.catch_warnings(action="ignore"), path.open("rb") as file:
        book = openpyxl.load_workbook(file, read_only=True)
        for name, rows in sheets.items():
            for cell in _cells(book, name):
                row, column = cell.row - 1, cell.column - 1
                text = "".join(rows[row][column : column + 1]) if row < len(rows) else ""
                if cell.data_type == "f" and not text:
                    blank_formulas[name, row, column] = str(getattr(cell.value, "text", cell.value))
                elif text.isdecimal() and re.fullmatch(r"00+", cell.number_format or ""):
                    rows[row][column] = text.zfill(len(cell.number_format))
        if blank_formulas:
            # A formula that was computed, and gave empty text, is saved with the type of text.
            book = openpyxl.load_workbook(file, read_only=True, data_only=True)
            for name in sheets:
                for cell in _cells(book, name):
                    if cell.data_type in ("str", "s"):
                        blank_formulas.pop((name, cell.row - 1, cell.column - 1), None)
    for (name, row, column), formula in blank_formulas.items():
        rows = sheets[name]
        rows += [[] for _ in range(row + 1 - len(rows))]
        rows[row] += [""] * (column + 1 - len(rows[row]))
        rows[row][column] = formula


def _cells(book: Any, name: str) -> Iterable[Any]:
    if not hasattr(sheet := book[name], "reset_dimensions"):  # A sheet that holds only a chart.
        return ()
    sheet.reset_dimensions()  # Some programs state a wrong size.
    return (cell for row in sheet.iter_rows() for cell in row if hasattr(cell, "row"))


def _unmerged(rows: Sheet, merged: Iterable[tuple[_Position, _Position]]) -> Sheet:
    """Copy each merged cell downwards. Not sideways, or a wide title would look like a header."""
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows
