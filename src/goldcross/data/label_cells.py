"""Read the class names in one cell of a label table."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from goldcross.data.names import FLAGS, key

UNCERTAIN_FLAGS = {"-1", "uncertain", "unsure", "maybe"}
ERROR_CELLS = "error cells, such as #REF!. Correct their formulas, or empty them"

_ERROR = re.compile(r"#[^\W\d][\w/]*[!?]|#{3,}|Err:\d+")
_FORMULA = re.compile(r"=\+?(\w[\w.]*\(.*\)|.*\$?\b[A-Z]{1,3}\$?\d+\b.*)", re.DOTALL)
_BRACKETED = re.compile(
    r"[\[{](.*['\"].*|[\w\s,.-]*)[\]}]|c?\(\s*['\"].*\)|set\(\)|character\(0\)", re.DOTALL
)
_QUOTED = re.compile(r"'([^']*)'|\"([^\"]*)\"")
_CERTAIN_SEPARATORS = r"[|;\n]"
_POSSIBLE_SEPARATORS = (",", r"\+", "&", "/", r"\band\b", " ")


def is_broken(cell: str) -> str | None:
    """For a cell that holds a formula or an error, the text of the message. Otherwise None."""
    if _ERROR.fullmatch(cell):
        return ERROR_CELLS
    if _FORMULA.fullmatch(cell):
        return (
            "formulas that have not been computed. Open the file in a spreadsheet and save it, "
            "so that it holds their values"
        )
    return None


def name_reader(cells: set[str], stated: set[str]) -> Callable[[str], list[str]]:
    """A function that splits any of this column's `cells` into class names.

    It reads `a|b`, `a, b`, `['a', 'b']` and JSON. A cell whose key is among the `stated` classes is
    never split.
    """
    whole = {cell: [cell] for cell in cells if key(cell) in stated}
    plain = {key(cell) for cell in cells if not _BRACKETED.fullmatch(cell)}
    separators = [_CERTAIN_SEPARATORS]
    for separator in _POSSIBLE_SEPARATORS:
        parts = {part.strip() for cell in plain for part in re.split("|".join(separators), cell)}
        separators += [separator] * _separates_classes(separator, parts, cells)
    pattern = re.compile("|".join(separators), re.IGNORECASE)
    lists = {cell: _parse_list(cell) for cell in cells if _BRACKETED.fullmatch(cell)}
    if _are_flag_vectors(list(lists.values())):
        lists = {
            cell: [str(number) for number, flag in enumerate(flags) if FLAGS[key(flag)]]
            for cell, flags in lists.items()
        }

    @cache
    def read(cell: str) -> list[str]:
        names = whole.get(cell) or (lists[cell] if cell in lists else pattern.split(cell))
        return list(dict.fromkeys(name.strip() for name in names if name.strip()))

    return read


def _are_flag_vectors(lists: list[list[str]]) -> bool:
    """Whether the lists are like `[0, 1, 0]`, where each position is a class."""
    lengths = set(map(len, lists))
    flags = all(key(item) in FLAGS for items in lists for item in items)
    return flags and len(lengths) == 1 and lengths.pop() > 1


def _separates_classes(separator: str, names: set[str], cells: set[str]) -> bool:
    """Whether the parts on either side of the separator also occur elsewhere in the column.

    So `mass, nodule` is two classes, but `carcinoma, NOS` is one.
    """
    if separator == " ":  # Start from the cells, as `key` turns a tag's underscores into spaces.
        names = {cell.casefold() for cell in cells}
    split = {tuple(part.strip() for part in re.split(separator, name)) for name in names}
    occurrences = defaultdict(list)
    for parts in split:
        for part in parts:
            occurrences[part].append(parts)

    def occurs_elsewhere(part: str) -> bool:
        return (part,) in split or (
            separator == "," and len(set(map(frozenset, occurrences[part]))) > 1
        )

    joined = [parts for parts in split if len(parts) > 1 and "" not in parts]
    whole = [all(map(occurs_elsewhere, parts)) for parts in joined]
    return any(whole) if separator == "," else 2 * sum(whole) > len(whole)


def _parse_list(cell: str) -> list[str]:
    """The names in a cell that holds JSON, or a list as Python, NumPy or R prints it."""
    as_json = cell.replace("'", '"').replace("True", "true").replace("False", "false")
    for text in (cell, as_json):
        with suppress(ValueError):
            return _names_in(json.loads(text))
    if quoted := _QUOTED.findall(cell):
        return [single or double for single, double in quoted]
    inner = cell[1:-1] if cell[0] in "[{" else ""
    if re.fullmatch(r"[\d.\s]+", inner):
        return inner.split()
    return inner.split(",")


def _names_in(value: object) -> list[str]:
    if isinstance(value, list):
        return [name for item in value for name in _names_in(item)]
    if not isinstance(value, dict):
        return [] if value is None else [str(value)]
    if "taxonomy" in value:  # Label Studio gives the path to each chosen class.
        return [str(path[-1]) for path in value["taxonomy"]]
    if lists := [inner for name, inner in value.items() if re.search("choices?$|labels?$", name)]:
        return _names_in(lists)
    return [name for name, flag in value.items() if flag is True or flag == 1]
