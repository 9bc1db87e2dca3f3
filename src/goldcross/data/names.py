"""Match the names of classes and columns, as people write them."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

SPLIT_NAMES = {
    **dict.fromkeys(("train", "training", "development", "derivation"), "train"),
    **dict.fromkeys(("val", "valid", "validate", "validation", "dev", "tuning"), "validation"),
    **dict.fromkeys(("test", "testing", "holdout", "heldout"), "test"),
}
FLAGS = {
    **dict.fromkeys(("1", "true", "yes", "y", "x", "present", "wahr", "ja", "oui", "✓"), True),
    **dict.fromkeys(("0", "false", "no", "n", "absent", "falsch", "nein", "non"), False),
}
# These may stand beside the name of a split, as in `test_images`.
_FILLER_WORDS = {"set", "split", "data", "dataset", "images", "image", "imgs", "img", "input"}
_FILLER_WORDS |= {"seg", "labels", "label", "gold", "annotations", "is", "for"}
_FILLER_WORDS |= {"internal", "external", "cohort"}
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "\\n", "<na>", "?", "-", "–", "—"}  # noqa: RUF001
_NEGATIVE = re.compile(
    r"(normal|benign|harmless|healthy|control|other|negative|neg|absent|false|not?)\b"
    r"|non|un(infected|affected)|-\d|.*-$"
)
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")


@lru_cache(maxsize=4096)
def key(name: str) -> str:
    """The form in which names are compared.

    It is the same for `No Finding` and `no_finding`, and for `1` and a spreadsheet's `1.0`.
    """
    text = " ".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").split())
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(text)) else text


# The usual headers of a column of labels.
LABEL_NAMES = {"label", "labels", "class", "classes", "classname", "diagnosis", "dx", "target"}
LABEL_NAMES |= {"category", "finding", "findings", "findinglabels", "gold", "groundtruth"}
LABEL_NAMES |= {"choice", "choices", "tags", "diagnose", "befund", "diagnostic"}
LABEL_NAMES |= {"diagnóstico", "diagnostico", "diagnosi", "klasse", "classe", "clase"}


def column_key(name: str) -> str:
    """Like `key`, but also the same for `Patient ID`, `patient-id` and `PatientId`."""
    return re.sub(r" |\b-\b", "", key(name))


def words(name: str) -> list[str]:
    """The runs of letters and of digits, in lower case: `trainSet_2` gives train, set and 2."""
    return re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def is_missing(cell: str) -> bool:
    return cell.casefold() in _MISSING


@lru_cache(maxsize=4096)
def split_named(name: str) -> str | None:
    """The split that `Testing`, `val2017` or `train_images` names. `train_val` names none."""
    rest = [word for word in words(name) if word not in _FILLER_WORDS and not word.isdecimal()]
    return SPLIT_NAMES.get("".join(rest))


def split_in_cell(cell: str) -> str | None:
    """Like `split_named`, but in a table's cell `train_val` means the training split."""
    return "train" if "".join(words(cell)) in ("trainval", "trainvalid") else split_named(cell)


def negative_first(names: Iterable[str]) -> list[str]:
    """Move names such as `normal` to the front, since the last of two is the positive one."""
    return sorted(names, key=lambda name: not _NEGATIVE.match(key(name)))


def in_class_order(names: Iterable[str]) -> list[str]:
    """Sort by name, with 2 before 10, and then move names such as `normal` to the front."""

    def natural(name: str) -> str:
        return re.sub(r"\d+", lambda digits: digits[0].zfill(12), key(name))

    return negative_first(sorted(names, key=natural))
