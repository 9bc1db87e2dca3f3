"""Read a spreadsheet's cells as the text that it would save."""

from pathlib import Path

from goldcross.errors import StudyError

WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xls")


def read_sheets(path: Path) -> dict[str, list[list[str]]]:
    """The visible sheets, by name. Merged cells all get their value."""
    import python_calamine as calamine

    try:
        book, sheets = calamine.load_workbook(path), {}
        for about in book.sheets_metadata:
            if about.visible == calamine.SheetVisibleEnum.Visible:
                sheet = book.get_sheet_by_name(about.name, load_merged_cells=True)
                rows = [list(map(_text, row)) for row in sheet.to_python(skip_empty_area=False)]
                sheets[about.name] = _unmerged(rows, sheet.merged_cell_ranges)
    except (OSError, calamine.CalamineError) as error:
        raise StudyError(
            f"{path}: cannot be read as a workbook ({error}). Save it again, with no password."
        ) from error
    return sheets


def _text(cell: object) -> str:
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def _unmerged(rows: list[list[str]], merged: list) -> list[list[str]]:
    """Only downwards: a title that spans the columns is no header."""
    for (top, left), (bottom, _) in merged:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows
