"""Read a table of images, as people and spreadsheets save it."""

import csv
import gzip
import io
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from goldcross.base.errors import StudyError, listing, refuse, suggestion
from goldcross.base.files import unescape_formula
from goldcross.data.exports import EXPORT_SUFFIXES, read_export
from goldcross.data.finder import ImageFinder, Match, parse
from goldcross.data.header import ROWS_SEARCHED, Header, Rows, find_header
from goldcross.data.label_cells import is_broken
from goldcross.data.names import LABEL_NAMES, column_key, is_missing, key, split_named
from goldcross.data.workbook import WORKBOOK_SUFFIXES, read_sheets

_SEPARATORS = ",;\t|"
# The other encodings that Excel writes. Windows-1250 is left out, because Western European text
# would often be mistaken for it.
_ENCODINGS = ["utf_16", "cp1252", "cp1251", "gbk", "cp932", "cp949"]


@dataclass(frozen=True)
class Table:
    """A table's cells as text. Every row is at least as long as the header."""

    path: Path
    header: list[str]
    image_column: int
    rows: Rows

    def column(self, name: str) -> int:
        """The position of the one column with this name, however it is spelled."""
        found = self.columns_named({column_key(name)})
        if not found:
            raise StudyError(f"{self.path}: no column '{name}'. {suggestion(name, self.header)}")
        if len(found) > 1:
            raise StudyError(f"{self.path}: {len(found)} columns are named '{name}'. Rename one.")
        return found[0]

    def columns_named(self, keys: set[str]) -> list[int]:
        return [number for number, name in enumerate(self.header) if column_key(name) in keys]

    def cells(self, column: int) -> set[str]:
        return {row[column] for row in self.rows.values()}

    def values(self, column: int) -> set[str]:
        """The distinct values of a column, as keys, without empty cells, formulas and errors."""
        cells = self.cells(column)
        return {key(cell) for cell in cells if not (is_missing(cell) or is_broken(cell))}

    def match(
        self, finder: ImageFinder, problems: list[str], within: str = ""
    ) -> Iterator[tuple[int, str | None, list[str]]]:
        """Yield each row's line, image and cells. The image is None if the id matches nothing.

        A row with an ambiguous id is added to `problems` instead. The ids may be relative to the
        folder `within` the images.
        """
        ids = self._ids(finder, within)
        zeros_lost = not any(re.match(r"0\d", image_id) for image_id in ids.values())
        matches = {
            line: finder.match(image_id, zeros_lost=zeros_lost) for line, image_id in ids.items()
        }
        matches |= self._told_apart_by_a_folder(finder, ids, matches)
        foreign = finder.foreign_folders(matches.values())
        for line, match in matches.items():
            images = [] if match.above in foreign else match.images
            if len(images) > 1:
                problems.append(
                    f"line {line}: '{ids[line]}' could be {listing(images[:4], 3)}. "
                    "Give its folder and extension."
                )
            else:
                yield line, images[0] if images else None, self.rows[line]

    def _ids(self, finder: ImageFinder, within: str) -> dict[int, str]:
        """Each row's id, with a folder put in front of it where the table implies one.

        A table that lies among the images names those in its folder. Or a column may hold each
        row's site, one of which is the folder of the images.
        """
        ids = {line: cells[self.image_column] for line, cells in self.rows.items()}
        if finder.root and finder.root in (folder := self.path.resolve().parent).parents:
            within = within or folder.relative_to(finder.root).as_posix()
        beside = {line: f"{within}/{image_id}" for line, image_id in ids.items() if within}
        if any(match.images and not match.above for match in map(finder.match, beside.values())):
            return beside
        if not finder.root or any("/" in image_id or "\\" in image_id for image_id in ids.values()):
            return ids
        for column in range(len(self.header)) if not split_named(finder.root.name) else ():
            if column != self.image_column and self._holds_sites(column, finder.root):
                return {
                    line: f"{self.rows[line][column]}/{image_id}" for line, image_id in ids.items()
                }
        return ids

    def _holds_sites(self, column: int, root: Path) -> bool:
        """Whether the column names the folder of the images, beside other such folders.

        A folder `melanoma` may hold all images, and share its name with a class. So a column of
        labels counts only if another of its values is a folder too.
        """
        if root.name not in (values := set(self.cells(column))):
            return False
        beside = {path.name for path in root.parent.glob("*/")} - {root.name}
        return column_key(self.header[column]) not in LABEL_NAMES or not beside.isdisjoint(values)

    def _told_apart_by_a_folder(
        self, finder: ImageFinder, ids: dict[int, str], matches: dict[int, Match]
    ) -> dict[int, Match]:
        """New matches for ambiguous ids such as `slice1.png`, if a column holds their folders."""
        unclear = [line for line, match in matches.items() if len(match.images) > 1]
        others = [column for column in range(len(self.header)) if column != self.image_column]
        for column in others if unclear else ():
            found = {n: finder.match(f"{self.rows[n][column]}/{ids[n]}") for n in unclear}
            if all(len(match.images) == 1 and not match.above for match in found.values()):
                return found if all(parse(self.rows[n][column]).stem for n in unclear) else {}
        return {}


def read_text(path: Path) -> str:
    """The text of a file, which may be gzipped, in any encoding that Excel writes."""
    import charset_normalizer  # Imported late, so that jobs that read no table do not need it.

    try:
        with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
            content = file.read()
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise StudyError(f"{path}: cannot be read ({reason}). Give a CSV file.") from error
    # Try UTF-8 first, because the library mistakes some valid UTF-8 for Korean or Cyrillic.
    with suppress(UnicodeDecodeError):
        return content.decode("utf-8-sig")
    text = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS).best()
    if text is None:
        raise StudyError(f"{path}: is not text in a known encoding. Save it as 'CSV UTF-8'.")
    return str(text)


def read_table(path: Path, image_column: str | None, finder: ImageFinder | None = None) -> Table:
    """Read a CSV file, a workbook or a labelling tool's export.

    If `image_column` is None, it is found by its header, or with a `finder`, by its values.
    """
    suffix = path.suffix.lower()
    if suffix in EXPORT_SUFFIXES:
        names, *rows = read_export(path, read_text(path))
        return Table(path, names, 0, dict(enumerate(rows, 1)))
    read = _read_workbook if suffix in WORKBOOK_SUFFIXES else _read_separated
    if not (found := read(path, image_column, finder)):
        wanted = f"'{image_column}'" if image_column else "whose values name the image files"
        raise StudyError(
            f"{path}: found no header row with an image column {wanted}, and one more column. "
            "Start with a row of names, separated by commas, semicolons or tabs, and if need be, "
            "name the column in `columns: {image: NAME}`."
        )
    header, all_rows = found
    if len(header.image_columns) > 1:
        names = [header.names[column] for column in header.image_columns]
        raise StudyError(
            f"{path}, line {header.line}: {listing(names)} could each name the image. "
            "Choose one in `columns: {image: NAME}`."
        )
    width = len(header.names)
    body = {line: cells for line, cells in all_rows.items() if line > header.line}
    refuse(
        path,
        [
            f"line {line} has more cells than the header. Quote the cells that hold the separator."
            for line, cells in body.items()
            if any(cells[width:])
        ],
    )
    padded = {line: cells + [""] * (width - len(cells)) for line, cells in body.items()}
    kept = {line: cells for line, cells in padded.items() if cells != header.names}
    return Table(path, header.names, header.image_columns[0], kept)


def _read_separated(
    path: Path, image_column: str | None, finder: ImageFinder | None
) -> tuple[Header, Rows] | None:
    """Read a CSV file, with the separator under which its ids name the most images."""
    text = read_text(path)
    try:
        headers = {
            separator: header
            for separator in _SEPARATORS
            if separator in text
            and (
                header := find_header(
                    dict(islice(_rows(text, separator), ROWS_SEARCHED)), image_column, finder
                )
            )
        }
        if not headers:
            return None
        separator = max(
            headers, key=lambda separator: (headers[separator].found, len(headers[separator].names))
        )
        return headers[separator], dict(_rows(text, separator, strict=True))
    except csv.Error as error:
        raise StudyError(f"{path}: not a valid table ({error}). Look for a stray quote.") from error


def _read_workbook(
    path: Path, image_column: str | None, finder: ImageFinder | None
) -> tuple[Header, Rows] | None:
    """Read the one sheet that lists images."""
    sheets = {}
    for name, cells in read_sheets(path).items():
        rows = dict(_filled(enumerate(cells, 1)))
        if header := find_header(dict(islice(rows.items(), ROWS_SEARCHED)), image_column, finder):
            sheets[name] = header, rows
    most = max((header.found for header, _ in sheets.values()), default=0)
    # A sheet of notes may hold a number that is also the name of an image.
    sheets = {name: sheet for name, sheet in sheets.items() if 10 * sheet[0].found >= most}
    if len(sheets) > 1:
        raise StudyError(
            f"{path}: the sheets {listing(map(repr, sheets))} each list images. Join them, or "
            "hide all but one."
        )
    return next(iter(sheets.values()), None)


def _rows(text: str, separator: str, *, strict: bool = False) -> Iterator[tuple[int, list[str]]]:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    return _filled((reader.line_num, row) for row in reader)


def _filled(rows: Iterator[tuple[int, list[str]]]) -> Iterator[tuple[int, list[str]]]:
    for line, row in rows:
        cells = [unescape_formula(cell.strip()) for cell in row]
        if any(cells):
            yield line, cells
