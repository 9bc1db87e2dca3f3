"""List the candidate groupings of the images, from columns, folders, file names and DICOM tags.

Each candidate is a `Clue`. `group_search` decides which of them really are patients, slides or
lesions.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from operator import itemgetter
from statistics import median

from goldcross.base.errors import StudyError, line_numbers
from goldcross.data.finder import ParsedPath, parse
from goldcross.data.names import column_key, key, split_named
from goldcross.data.sources import is_container
from goldcross.data.tables import Table

_GROUP_NAME = re.compile(r"(group|patient|subject|case|lesion|slide|wsi)(id|no\.?|number|#)?")
_ROUNDED = re.compile(r"\d([.,]\d+)?E\+(1[1-9]|[2-4]\d)|\d([.,]\d{1,5})?e\+1[1-9]")
_PLACEHOLDERS = {"unknown", "none", "anonymous", "anonymized", "anonymised", "anon", "missing"}
_ROBOFLOW = re.compile(r"(.+)\.rf\.[0-9a-f]{32}")
_NAMED_ID = re.compile(
    r"(?<![a-z])(?:(?:patient|pat|subject|subj|sub|participant|person|case|slide)[-_ ]?\d+"
    r"|tcga-\w\w-\w{4})"
)
_PARTS_TRIED = 6
_FOLDERS = "the folder names"

_Pick = Callable[[tuple[str, ...]], tuple[str, ...]]  # Picks the parts of a path that may be an id.


@dataclass(frozen=True)
class Clue:
    """One way to group the images: those that share a value belong together."""

    origin: str  # Such as "the file names". It appears in notes, so it must name no patient.
    tag: str  # The prefix of its groups' names.
    values: dict[str, set[str]]  # By image.
    certain: bool = False  # True if it is stated or named as a group. Others need evidence.
    column: str | None = None  # The header, if it comes from a table.
    is_folder: bool = False


def is_group_name(header: str) -> bool:
    return bool(_GROUP_NAME.fullmatch(column_key(header)))


def require_whole_ids(table: Table, column: int) -> None:
    """Refuse ids that a spreadsheet has rounded, such as 2.02401E+11. They would merge patients."""
    cells, name = table.cells(column), table.header[column]
    numbers = [cell for cell in cells if cell.isdecimal() and len(cell) >= 12]
    padded = numbers if len(numbers) > 1 and all(n.endswith("00000") for n in numbers) else []
    if rounded := {*filter(_ROUNDED.fullmatch, cells), *padded}:
        lines = [line for line, row in table.rows.items() if row[column] in rounded]
        raise StudyError(
            f"{table.path}: {line_numbers(lines)}: the ids in '{name}' have lost digits, as in "
            f"{min(rounded)}. A spreadsheet rounds long numbers. Export the column again as text, "
            "from the original records. If it holds no ids, remove it."
        )


def require_filled_down(table: Table, column: int) -> None:
    """Refuse a column that gives each patient's id only on that patient's first row."""
    cells = [row[column] for row in table.rows.values()]
    filled = list(filter(None, cells))
    gaps = sum(bool(above and not cell) for above, cell in pairwise(cells))
    if cells and cells[0] and len(set(filled)) == len(filled) and gaps >= max(5, len(filled) * 0.7):
        raise StudyError(
            f"{table.path}: '{table.header[column]}' is empty below most of its ids, as if they "
            "were written only on each patient's first row. Fill them down. Where a patient is "
            "not known, write `unknown`."
        )


def column_clues(columns: dict[str, dict[str, set[str]]], *, stated: bool) -> list[Clue]:
    """A clue for each column. Headers that differ only in spelling count as one column."""
    clues: dict[str, Clue] = {}
    for header, cells in columns.items():
        certain = stated or is_group_name(header)
        new = Clue(f"the column '{header}'", key(header), {}, certain, header)
        clue = clues.setdefault(column_key(header), new)
        for image, image_cells in cells.items():
            if values := set(map(key, image_cells)) - _PLACEHOLDERS:
                clue.values.setdefault(image, set()).update(values)
    return list(clues.values())


def dicom_clues(identities: dict[str, dict[str, str]], *, certain: bool) -> Iterator[Clue]:
    """A clue for each tag, unless anonymising has given all files the same value."""
    for tag in dict.fromkeys(tag for tags in identities.values() for tag in tags):
        values = {
            image: {tags[tag]}
            for image, tags in identities.items()
            if tag in tags and key(tags[tag]) not in _PLACEHOLDERS
        }
        if (count := len(set().union(*values.values()))) > 1:
            sure = certain and (tag == "PatientID" or (tag.endswith("UID") and count > 5))
            name = "dicom patient" if tag == "PatientID" else f"dicom {tag}"
            yield Clue(f"the DICOM tag {tag}", name, values, sure)


def path_clues(images: list[str], classes: set[str], splits: dict[str, str]) -> Iterator[Clue]:
    """A clue for each level of folders and each part of the file names, ignoring class names."""
    paths = {image: parse(image) for image in images}
    other_folders = {
        above: tuple(
            name
            for name in above
            if not (split_named(name) or is_container(name) or key(name) in classes)
        )
        for above in {path.folders for path in paths.values()}
    }
    folders = {image: other_folders[path.folders] for image, path in paths.items()}
    for level in range(min(_PARTS_TRIED, max(map(len, other_folders.values()), default=0))):
        # `benign/p17` and `malignant/p17` may be one patient, while `p17/s1` and `p18/s1` are two.
        yield from _clue(_FOLDERS, folders, itemgetter(slice(level, level + 1)))
        if level:
            yield from _clue(_FOLDERS, folders, itemgetter(slice(level + 1)))

    yield from _named_ids(paths, splits)
    stems = {image: stem for image, (_, stem, _) in paths.items()}
    originals = {
        image: {match[1]} for image, stem in stems.items() if (match := _ROBOFLOW.fullmatch(stem))
    }
    if originals:  # Roboflow's augmented copies keep the name of the original.
        yield Clue("Roboflow's file names", "original", originals, certain=True)
    parts = {
        image: tuple(part for part in re.split(r"[\W_]+", stem) if part and part not in classes)
        for image, stem in stems.items()
    }
    picks: list[_Pick] = [
        lambda names: names[:-1],
        lambda names: names[-1:],
        # `p017s3` and `p017l` have no separator.
        lambda names: tuple(re.findall(r"^\D*\d+", "_".join(names))),
        lambda names: (re.sub(r"\D+\d+$", "", "_".join(names)),),
    ]
    for count in range(min(_PARTS_TRIED, max(map(len, parts.values()), default=0))):
        picks.append(itemgetter(slice(count + 1)))
        if count:
            picks.append(itemgetter(slice(count, count + 1)))
    seen = set()
    for pick in picks:
        for clue in _clue("the file names", parts, pick):
            sizes = Counter(value for (value,) in clue.values.values())
            if (summary := hash(tuple(sizes.items()))) not in seen:
                seen.add(summary)
                yield clue


def _named_ids(paths: dict[str, ParsedPath], splits: dict[str, str]) -> Iterator[Clue]:
    """A certain clue from ids such as `patient017` or a TCGA barcode, if any of them repeats."""
    found = {
        image: match[0]
        for image, (folders, stem, _) in paths.items()
        if (match := _NAMED_ID.search("/".join([*folders, stem])))
    }
    files = {(value, splits.get(image), paths[image].stem) for image, value in found.items()}
    if len({file[:2] for file in files}) < len(files) and len(set(found.values())) > 1:
        values = {image: {value} for image, value in found.items()}
        yield Clue("the ids in the paths", "id", values, certain=True)


def _clue(origin: str, parts: dict[str, tuple[str, ...]], pick: _Pick) -> Iterator[Clue]:
    """Yield the clue that `pick` makes of each image's parts, or nothing if no value repeats."""
    values = {image: value for image, names in parts.items() if (value := "/".join(pick(names)))}
    if len(set(values.values())) == len(values):
        return
    if origin != _FOLDERS:
        prefixes = _naming_schemes(Counter(values.values()))
        values = {image: value for image, value in values.items() if value not in prefixes}
    if 1 < len(distinct := set(values.values())) < len(values):
        sets = {value: {value} for value in distinct}
        tag = "folder" if origin == _FOLDERS else "name"
        yield Clue(
            origin, tag, {i: sets[v] for i, v in values.items()}, is_folder=origin == _FOLDERS
        )


def _naming_schemes(sizes: Counter[str]) -> set[str]:
    """Values that are far too common to be ids. They mark a naming scheme, as `normal2` does."""
    usual, total = median(sizes.values() or [0]), sizes.total()
    return {
        value
        for value, size in sizes.items()
        if size >= 4 * usual and (size >= 0.15 * total or not re.search(r"\d", value))
    }
