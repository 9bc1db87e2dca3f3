"""The places where a patient, a slide or a lesion may show: columns, folders, names and tags."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from goldcross.base.errors import StudyError, line_numbers
from goldcross.data.finder import Folders, parse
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


@dataclass(frozen=True)
class Clue:
    origin: str  # For messages, so it names no patient.
    tag: str  # Starts the name of each of its groups.
    values: dict[str, set[str]]  # By image.
    certain: bool = False  # Stated by the user, or named as a group. The others need evidence.
    column: str | None = None
    is_folder: bool = False


def is_group_name(header: str) -> bool:
    return bool(_GROUP_NAME.fullmatch(column_key(header)))


def require_whole_ids(table: Table, column: int) -> None:
    """A spreadsheet shows a long number as 2.02401E+11, and saves no more digits than that."""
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
    """People often write a patient's id only on the first of that patient's rows."""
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
    """Tables may spell one header in several ways."""
    clues: dict[str, Clue] = {}
    for header, cells in columns.items():
        certain = stated or is_group_name(header)
        new = Clue(f"the column '{header}'", key(header), {}, certain, header)
        clue = clues.setdefault(column_key(header), new)
        for image, own in cells.items():
            if values := set(map(key, own)) - _PLACEHOLDERS:
                clue.values.setdefault(image, set()).update(values)
    return list(clues.values())


def dicom_clues(identities: dict[str, dict[str, str]], *, certain: bool) -> Iterator[Clue]:
    """Anonymising may give all files one value, which says nothing."""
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
    """Each level of folders, and each part of the file names, without the class names in them."""
    paths = {image: parse(image) for image in images}
    plain = {
        own: tuple(
            name
            for name in own
            if not (split_named(name) or is_container(name) or key(name) in classes)
        )
        for own in {folders for folders, _, _ in paths.values()}
    }
    folders = {image: plain[path[0]] for image, path in paths.items()}
    for level in range(min(_PARTS_TRIED, max(map(len, plain.values()), default=0))):
        # `benign/p17` and `malignant/p17` may be one patient, while `p17/s1` and `p18/s1` are two.
        yield from _clue(_FOLDERS, folders, lambda own, n=level: own[n : n + 1])
        if level:
            yield from _clue(_FOLDERS, folders, lambda own, n=level: own[: n + 1])

    yield from _named_ids(paths, splits)
    stems = {image: stem for image, (_, stem, _) in paths.items()}
    originals = {
        image: {own[1]} for image, stem in stems.items() if (own := _ROBOFLOW.fullmatch(stem))
    }
    if originals:  # Roboflow's augmented copies keep the name of the original.
        yield Clue("Roboflow's file names", "original", originals, certain=True)
    parts = {
        image: tuple(part for part in re.split(r"[\W_]+", stem) if part and part not in classes)
        for image, stem in stems.items()
    }
    picks: list[Callable[[tuple[str, ...]], tuple[str, ...]]] = [
        lambda own: own[:-1],
        lambda own: own[-1:],
        # `p017s3` and `p017l` have no separator.
        lambda own: tuple(re.findall(r"^\D*\d+", "_".join(own))),
        lambda own: (re.sub(r"\D+\d+$", "", "_".join(own)),),
    ]
    for count in range(min(_PARTS_TRIED, max(map(len, parts.values()), default=0))):
        picks += [lambda own, n=count: own[: n + 1], lambda own, n=count: own[n : n + 1]]
    seen = set()
    for pick in picks:
        for clue in _clue("the file names", parts, pick):
            sizes = Counter(value for (value,) in clue.values.values())
            if (summary := hash(tuple(sizes.items()))) not in seen:
                seen.add(summary)
                yield clue


def _named_ids(
    paths: dict[str, tuple[Folders, str, str]], splits: dict[str, str]
) -> Iterator[Clue]:
    """`patient017` or a TCGA barcode needs no evidence, unless it only numbers the files."""
    found = {
        image: match[0]
        for image, (folders, stem, _) in paths.items()
        if (match := _NAMED_ID.search("/".join([*folders, stem])))
    }
    files = {(value, splits.get(image), paths[image][1]) for image, value in found.items()}
    if len({file[:2] for file in files}) < len(files) and len(set(found.values())) > 1:
        values = {image: {value} for image, value in found.items()}
        yield Clue("the ids in the paths", "id", values, certain=True)


def _clue(origin: str, parts: dict[str, tuple[str, ...]], pick: Callable) -> Iterator[Clue]:
    """Nothing where no value repeats."""
    values = {image: value for image, own in parts.items() if (value := "/".join(pick(own)))}
    if origin != _FOLDERS:
        forms = _forms_of_names(Counter(values.values()))
        values = {image: value for image, value in values.items() if value not in forms}
    if 1 < len(distinct := set(values.values())) < len(values):
        sets = {value: {value} for value in distinct}
        tag = "folder" if origin == _FOLDERS else "name"
        yield Clue(
            origin, tag, {i: sets[v] for i, v in values.items()}, is_folder=origin == _FOLDERS
        )


def _forms_of_names(sizes: Counter[str]) -> set[str]:
    """Where names have several forms, what all of one form share, such as `normal2`, is no id."""
    usual, total = median(sizes.values() or [0]), sizes.total()
    return {
        value
        for value, size in sizes.items()
        if size >= 4 * usual and (size >= 0.15 * total or not re.search(r"\d", value))
    }
