"""Find a table's header row, and the column that names the images."""

import re
from dataclasses import dataclass
from itertools import islice

from goldcross.data.finder import ImageFinder, parse
from goldcross.data.names import column_key

Rows = dict[int, list[str]]  # The cells of each row that is not empty, by its line number.

ROWS_SEARCHED = 3000
_HEADER_WITHIN_ROWS = 30
_IMAGE_NAMES = {"image", "file", "filename", "filepath", "path", "imagepath", "imagefile"}
_IMAGE_NAMES |= {"imagename", "imageid", "imageindex", "imagefilename"}
_IMAGE_NAMES |= {"img", "imgpath", "imgname", "imgid"}
_VAGUE_NAMES = {"id", "name"}
_NUMBER = re.compile(r"[-\d.,]*")


@dataclass(frozen=True)
class Header:
    line: int
    names: list[str]
    image_columns: list[int]  # Several if the table is ambiguous.
    found: int = 0  # How many images that column names, among the rows searched.


def find_header(rows: Rows, stated: str | None, finder: ImageFinder | None) -> Header | None:
    """The header and its image column, or None. `stated` is that column's name, if it is known.

    Otherwise the image column is the one whose values name the most images. Its header matters only
    to break a tie, or if no value names an image.
    """
    if stated:
        return _by_name(rows, [{column_key(stated)}])
    named = _by_name(rows, [_IMAGE_NAMES, _VAGUE_NAMES])
    hits = _hits(rows, finder) if finder else {}
    names = dict(enumerate(map(column_key, named.names if named else ())))
    trusted = {column for column, name in names.items() if name in _IMAGE_NAMES}
    # Ages, grades and row numbers also fit images whose names are numbers.
    numeric = {c for c in hits if all(_NUMBER.fullmatch(rows[line][c]) for line in hits[c])}
    counts = {column: len(set(images.values())) for column, images in hits.items()}
    counts = {c: n for c, n in counts.items() if c in trusted or c not in numeric or not trusted}
    if not (most := max(counts.values(), default=0)):
        return named
    best = [column for column, count in counts.items() if 2 * count > most]
    best = [c for c in best if c in trusted] or [c for c in best if c not in numeric] or best
    best = [column for column in best if counts[column] >= 0.9 * max(counts[c] for c in best)]
    first = max(best, key=lambda column: len(hits[column]))
    line = _line_above(rows, first, hits[first])
    if named and first in named.image_columns and named.line < min(hits[first]):
        line = named.line
    if line is None or len(rows[line]) < 2:
        return named
    header = rows[line] + [""] * (max(best) + 1 - len(rows[line]))
    best = [column for column in best if not is_row_number(header[column])] or best
    first = first if first in best else best[0]
    # Another column that names different images in the same rows makes the table ambiguous.
    rivals = [
        c for c in best if any(hits[first].get(n, image) != image for n, image in hits[c].items())
    ]
    return Header(line, header, sorted([first, *rivals]), counts[first])


def is_row_number(name: str) -> bool:
    """Whether the header is one that pandas, R or people give to a column of row numbers."""
    return bool(re.fullmatch(r"(unnamed:\d+|index|row|#|nr\.?|no\.?)?", column_key(name)))


def _by_name(rows: Rows, tiers: list[set[str]]) -> Header | None:
    """The first row with a header in one of the `tiers`. Within a row, earlier tiers win."""
    for line, cells in islice(rows.items(), _HEADER_WITHIN_ROWS):
        for keys in tiers:
            columns = [number for number, cell in enumerate(cells) if column_key(cell) in keys]
            if columns and sum(map(bool, cells)) > 1:
                return Header(line, cells, columns)
    return None


def _hits(rows: Rows, finder: ImageFinder) -> dict[int, dict[int, str]]:
    """By column and then by line, the image that the cell names, or the cell if it is ambiguous."""
    hits: dict[int, dict[int, str]] = {}
    known: dict[str, list[str]] = {"": []}
    for line, cells in rows.items():
        for column, cell in enumerate(cells if len(cells) > 1 else ()):
            if cell not in known:
                known[cell] = finder.match(cell, zeros_lost=True).images
            if images := known[cell]:
                hits.setdefault(column, {})[line] = images[0] if len(images) == 1 else cell
    return hits


def _line_above(rows: Rows, column: int, hits: dict[int, str]) -> int | None:
    """The last line before the first id. An id counts even if its image is missing."""

    def shape(cell: str) -> str:
        return re.sub(r"\d+", "0", cell)

    shapes, above = {shape(rows[line][column]) for line in hits}, None
    for line, cells in rows.items():
        cell = "".join(cells[column : column + 1])
        if len(cells) > 1 and (shape(cell) in shapes or parse(cell).suffix):
            return above
        above = line
    return None
