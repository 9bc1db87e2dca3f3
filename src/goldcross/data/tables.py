"""Read a table of images, as people and spreadsheets save it."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from goldcross.data.names import ImageFinder, key
from goldcross.data.workbook import WORKBOOK_SUFFIXES, read_sheets
from goldcross.errors import StudyError, listing, refuse, suggestion
from goldcross.files import unescape_formula

# In order of trust: the bare `id` or `name` counts only where nothing better is there.
_IMAGE_COLUMNS = (
    {"image", "file", "filename", "filepath", "path", "imagepath", "imagefile", "imagename"}
    | {"imageid", "imageindex", "imagefilename", "img", "imgpath", "imgname", "imgid"},
    {"id", "name"},
)
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "\\n", "<na>", "?", "-", "–", "—"}  # noqa: RUF001
_HEADER_WITHIN_LINES = 30


def column_key(name: str) -> str:
    """The same for `Patient ID`, `patient-id` and `PatientId`."""
    return re.sub(r" |\b-\b", "", key(name))


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    image_column: int
    rows: dict[int, list[str]]  # By line number.

    def column(self, name: str) -> int:
        found = self.columns_named({column_key(name)})
        if not found:
            raise StudyError(f"{self.path}: no column '{name}'. {suggestion(name, self.header)}")
        if len(found) > 1:
            raise StudyError(f"{self.path}: {len(found)} columns are named '{name}'. Rename one.")
        return found[0]

    def columns_named(self, keys: set[str]) -> list[int]:
        return [number for number, name in enumerate(self.header) if column_key(name) in keys]

    def match(
        self, images: Iterable[str], problems: list[str]
    ) -> Iterator[tuple[int, str | None, list[str]]]:
        """Each row's line, image (None where there is none) and cells."""
        ids = (cells[self.image_column] for cells in self.rows.values())
        finder = ImageFinder(images, zeros_lost=not any(re.match(r"0\d", id_) for id_ in ids))
        for line, cells in self.rows.items():
            try:
                yield line, finder.find(cells[self.image_column]), cells
            except StudyError as error:
                problems.append(f"line {line}: {error}")


def read_text(path: Path) -> str:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8-sig") as file:
            return file.read()
    except UnicodeDecodeError as error:
        raise StudyError(f"{path}: not UTF-8 text. Save it as 'CSV UTF-8'.") from error
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise StudyError(f"{path}: cannot be read ({reason}). Give a CSV file.") from error


def read_table(path: Path, image_column: str | None) -> Table:
    candidates = ({column_key(image_column)},) if image_column else _IMAGE_COLUMNS
    is_workbook = path.suffix.lower() in WORKBOOK_SUFFIXES
    text = _sheet_text(path, candidates) if is_workbook else read_text(path)
    try:
        found = [hit for mark in ",;\t|" if (hit := _find_header(text, mark, candidates))]
        if not found:
            wanted = f"'{image_column}'" if image_column else "such as 'image' or 'file'"
            raise StudyError(
                f"{path}: found no header row with an image column {wanted} and one more. Separate "
                "columns by commas, semicolons or tabs, and name it in `columns: {image: NAME}`."
            )
        header_line, mark, header, columns = max(found, key=lambda hit: len(hit[2]))
        body = {line: cells for line, cells in _rows(text, mark, strict=True) if line > header_line}
    except csv.Error as error:
        raise StudyError(f"{path}: not a valid table ({error}). Look for a stray quote.") from error
    if len(columns) > 1:
        raise StudyError(
            f"{path}, line {header_line}: {listing(header[c] for c in columns)} could each name "
            "the image. Choose one in `columns: {image: NAME}`."
        )
    width = len(header)
    refuse(
        path,
        [
            f"line {line} has more cells than the header. Quote the cells that hold '{mark}'."
            for line, cells in body.items()
            if any(cells[width:])
        ],
    )
    padded = {line: cells + [""] * (width - len(cells)) for line, cells in body.items()}
    rows = {line: cells for line, cells in padded.items() if cells != header}
    return Table(path, header, columns[0], rows)


def _sheet_text(path: Path, candidates: tuple[set[str], ...]) -> str:
    """The one sheet that has an image column, with a line for each of its rows."""
    texts = {}
    for name, rows in read_sheets(path).items():
        writer = csv.writer(file := io.StringIO(), quoting=csv.QUOTE_ALL)
        writer.writerows([" ".join(cell.splitlines()) for cell in row] for row in rows)
        if _find_header(file.getvalue(), ",", candidates):
            texts[name] = file.getvalue()
    if len(texts) > 1:
        raise StudyError(
            f"{path}: the sheets {listing(map(repr, texts))} each list images. Join them, or "
            "hide all but one."
        )
    return "".join(texts.values())


def _rows(text: str, mark: str, *, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=mark, skipinitialspace=True, strict=strict)
    for row in reader:
        cells = [unescape_formula(cell.strip()) for cell in row]
        if any(cells):
            yield reader.line_num, cells


def _find_header(
    text: str, mark: str, candidates: tuple[set[str], ...]
) -> tuple[int, str, list[str], list[int]] | None:
    for line, cells in islice(_rows(text, mark), _HEADER_WITHIN_LINES):
        for keys in candidates:
            columns = [number for number, cell in enumerate(cells) if column_key(cell) in keys]
            if columns and sum(map(bool, cells)) > 1:
                return line, mark, cells, columns
    return None
