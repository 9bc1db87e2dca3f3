"""Clean up labels: join the spellings of a class, and catch values that are not classes."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from difflib import SequenceMatcher

from goldcross.base.errors import StudyError, line_numbers, listing, refuse
from goldcross.data.annotations import Annotations
from goldcross.data.names import FLAGS, key, words

ASK_ABOUT_UNCERTAIN = "Say how to read them with `uncertain: absent`, `present` or `unlabelled`."

_NO_LABEL = re.compile(
    r"(un|no|not|non|without|to|tobe|needs?|missing)"
    r"(label|labell?ed|labels|annotated|annotation|classified|classify|sorted|sort|review|"
    r"reviewed|graded|read|assigned|tagged|do|done|check|available|known)(images|data)?"
    r"|unknown|unsure|uncertain|notsure|unclear|undecided|tbd|pending|skip|skipped|missing|"
    r"exclude|excluded|\?+"
)
_NEGATION = re.compile(r"(a|ab|non|no|not|un|in|dys|pre|hypo|hyper|micro|macro) ?")
_LIST_THE_CLASSES = "If it is a class of its own, list all the classes in `classes`."
_MOST_CLASSES_COMPARED = 300


def means_no_label(name: str) -> bool:
    """Whether the name is one such as `unlabelled`, `to do` or `?`."""
    return bool(_NO_LABEL.fullmatch(name if set(name) == {"?"} else "".join(words(name))))


def tidy_labels(annotations: Annotations, stated: Iterable[str], uncertain: str | None) -> None:
    """Rewrite the labels with one spelling per class. A `stated` name always counts as a class."""
    known = {key(name): name for name in stated}
    _resolve_uncertain(annotations, known, uncertain)
    counts = Counter(name for names in annotations.labels.values() for name in names)
    all_flags = all(key(name) in FLAGS for name in counts)

    def normalised(name: str) -> str:
        return str(FLAGS[key(name)]) if all_flags and key(name) in FLAGS else _bare(name)

    usual = {normalised(name): name for name in sorted(counts, key=lambda n: (counts[n], n))}
    usual |= {normalised(name): name for name in known.values()}
    spelling = {name: name if key(name) in known else usual[normalised(name)] for name in counts}
    if variants := sorted(name for name in counts if key(name) != key(spelling[name])):
        annotations.add_note(
            f"Other spellings are joined, in {sum(counts[name] for name in variants):,} of the "
            f"labels: {listing(f'{name!r} is read as {spelling[name]!r}' for name in variants)}."
        )
        annotations.labels = {
            image: list(dict.fromkeys(map(spelling.__getitem__, names)))
            for image, names in annotations.labels.items()
        }
    if not known:
        _require_classes(annotations)


def _resolve_uncertain(
    annotations: Annotations, known: dict[str, str], uncertain: str | None
) -> None:
    """Remove labels such as `unknown`, and read those such as `benign?` as `uncertain` says."""
    names = {
        name for labels in annotations.labels.values() for name in labels if key(name) not in known
    }
    no_label = set(filter(means_no_label, names))
    queried = {name for name in names - no_label if "?" in (name[0], name[-1])}
    if queried and not uncertain:
        raise StudyError(
            f"{_place(annotations, queried)}: {listing(map(repr, sorted(queried)))} "
            f"mark uncertain labels. {ASK_ABOUT_UNCERTAIN}"
        )
    affected = {
        image: labels
        for image, labels in annotations.labels.items()
        if (no_label | queried) & set(labels)
    }
    for image, labels in affected.items():
        sure = [
            name.strip("? ") for name in labels if name not in queried or uncertain == "present"
        ]
        annotations.labels[image] = sure
        if no_label & set(labels) or uncertain == "unlabelled" or not sure:
            del annotations.labels[image]
    for found, meaning in ((no_label, "unlabelled"), (queried, uncertain)):
        if count := sum(not found.isdisjoint(labels) for labels in affected.values()):
            annotations.add_note(
                f"{count:,} labels {listing(map(repr, sorted(found)))} count as {meaning}. "
                + _LIST_THE_CLASSES * (found is no_label)
            )


def _bare(name: str) -> str:
    """The name without accents, markup, spaces, hyphens, or punctuation at either end."""
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", key(name)))
    text = re.sub(r"\x1b\[[\d;]*m|</?[a-z]+>|&nbsp;?|[\x00-\x1f\u200b\ufeff]", "", text)
    text = re.sub(r"^\*\*(.+)\*\*$|^['\"]+|[.,:!'\"]+$", r"\1", text)
    return re.sub(r"(?<=[^\W\d])[ -]+(?=\w)", "", text) or name


def _require_classes(annotations: Annotations) -> None:
    """Refuse labels that look like typos, free text, or a mix of numbers and words."""
    counts = Counter(key(name) for names in annotations.labels.values() for name in names)
    rare = [name for name, count in counts.items() if count <= 2]
    if (
        len(rare) >= 12
        and 2 * len(rare) > len(counts)
        and 3 * len(counts) > len(annotations.labels)
    ):
        raise StudyError(
            f"{annotations.origin}: {len(annotations.labels):,} images have "
            f"{len(counts):,} different labels, "
            f"such as {listing(map(repr, rare[:3]))}, which look like ids, measurements or free "
            "text. Name the column of classes in `columns: {label: NAME}`, or list them "
            "in `classes`."
        )
    numbers = [name for name in counts if re.fullmatch(r"-?\d+", name)]
    texts = [name for name in counts if re.fullmatch(r"\D{3,}", name)]
    if min(len(numbers), len(texts)) > 1:
        raise StudyError(
            f"{annotations.origin}: some labels are numbers ({listing(sorted(numbers), 4)}) "
            f"and some are words ({listing(sorted(texts), 4)}). Use one coding, or "
            "map each to its class in `classes`."
        )
    common = counts.most_common(_MOST_CLASSES_COMPARED)
    problems = [
        f"{_place(annotations, {name})}: '{name}' is rare, and may mean '{other}'. Correct it. "
        f"{_LIST_THE_CLASSES}"
        for name, count in common
        for other, others in common
        if 4 * count <= others and _may_mean(name, other, count)
    ]
    refuse("Labels", problems)


def _may_mean(name: str, other: str, count: int) -> bool:
    """Whether `name`, which occurs `count` times, may be a typo or an abbreviation of `other`.

    Names that differ by a number or a negation, such as `typical` and `atypical`, are not.
    """
    only_in_name, only_in_other = (
        " ".join(w for w in words(a) if w not in words(b))
        for a, b in ((name, other), (other, name))
    )
    if (
        count == 1 and only_in_name and not only_in_other and len(other) > 3
    ):  # Such as `benign (repeat)`.
        return other == name[: len(other)]
    if not only_in_name or len(only_in_other) < 4 or re.search(r"\d", only_in_name + only_in_other):
        return False
    if count <= 2 and len(only_in_name) > 1 and other.startswith(name):
        return True
    negated = _NEGATION.sub("", only_in_name, 1) if _NEGATION.match(only_in_name) else only_in_name
    opposite = (
        _NEGATION.sub("", only_in_other, 1) if _NEGATION.match(only_in_other) else only_in_other
    )
    if negated == only_in_other or opposite in (only_in_name, negated):
        return False
    return SequenceMatcher(None, only_in_name, only_in_other).ratio() >= 0.8


def _place(annotations: Annotations, names: set[str]) -> str:
    """The tables and lines that give these labels, or else the folder."""
    keys, lines = set(map(key, names)), defaultdict(list)
    for image, (table, line) in annotations.lines.items():
        if not keys.isdisjoint(map(key, annotations.labels.get(image, ()))):
            lines[table].append(line)
    return (
        "; ".join(f"{table}, {line_numbers(numbers)}" for table, numbers in lines.items())
        or annotations.origin
    )
