"""Tell class names from the other text that stands in their place, and from their misspellings."""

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
    return bool(_NO_LABEL.fullmatch(name if set(name) == {"?"} else "".join(words(name))))


def tidy_labels(annotations: Annotations, stated: Iterable[str], uncertain: str | None) -> None:
    """Rewrite `annotations.labels` in one spelling for each class. A `stated` class is always one."""
    known = {key(name): name for name in stated}
    _resolve_doubts(annotations, known, uncertain)
    counts = Counter(name for names in annotations.labels.values() for name in names)
    all_flags = all(key(name) in FLAGS for name in counts)

    def plain(name: str) -> str:
        return str(FLAGS[key(name)]) if all_flags and key(name) in FLAGS else _plain(name)

    usual = {plain(name): name for name in sorted(counts, key=lambda n: (counts[n], n))}
    usual |= {plain(name): name for name in known.values()}
    spelling = {name: name if key(name) in known else usual[plain(name)] for name in counts}
    if strays := sorted(name for name in counts if key(name) != key(spelling[name])):
        annotations.add_note(
            f"Other spellings are joined, in {sum(counts[name] for name in strays):,} of the "
            f"labels: {listing(f'{name!r} is read as {spelling[name]!r}' for name in strays)}."
        )
        annotations.labels = {
            image: list(dict.fromkeys(map(spelling.__getitem__, names)))
            for image, names in annotations.labels.items()
        }
    if not known:
        _require_classes(annotations)


def _resolve_doubts(annotations: Annotations, known: dict[str, str], uncertain: str | None) -> None:
    """`unknown` is no label, and `benign?` is an uncertain one."""
    names = {name for own in annotations.labels.values() for name in own if key(name) not in known}
    none = set(filter(means_no_label, names))
    doubts = {name for name in names - none if "?" in (name[0], name[-1])}
    if doubts and not uncertain:
        raise StudyError(
            f"{_place(annotations, doubts)}: {listing(map(repr, sorted(doubts)))} mark uncertain labels. "
            f"{ASK_ABOUT_UNCERTAIN}"
        )
    affected = {
        image: own for image, own in annotations.labels.items() if (none | doubts) & set(own)
    }
    for image, own in affected.items():
        sure = [name.strip("? ") for name in own if name not in doubts or uncertain == "present"]
        annotations.labels[image] = sure
        if none & set(own) or uncertain == "unlabelled" or not sure:
            del annotations.labels[image]
    for found, meaning in ((none, "unlabelled"), (doubts, uncertain)):
        if count := sum(not found.isdisjoint(own) for own in affected.values()):
            annotations.add_note(
                f"{count:,} labels {listing(map(repr, sorted(found)))} count as {meaning}. "
                + _LIST_THE_CLASSES * (found is none)
            )


def _plain(name: str) -> str:
    """Without accents, markup, spaces, hyphens between words, and punctuation at either end."""
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", key(name)))
    text = re.sub(r"\x1b\[[\d;]*m|</?[a-z]+>|&nbsp;?|[\x00-\x1f\u200b\ufeff]", "", text)
    text = re.sub(r"^\*\*(.+)\*\*$|^['\"]+|[.,:!'\"]+$", r"\1", text)
    return re.sub(r"(?<=[^\W\d])[ -]+(?=\w)", "", text) or name


def _require_classes(annotations: Annotations) -> None:
    """Refuse what is more likely a slip, free text or a second coding than a class."""
    counts = Counter(key(name) for names in annotations.labels.values() for name in names)
    rare = [name for name, count in counts.items() if count <= 2]
    if (
        len(rare) >= 12
        and 2 * len(rare) > len(counts)
        and 3 * len(counts) > len(annotations.labels)
    ):
        raise StudyError(
            f"{annotations.origin}: {len(annotations.labels):,} images have {len(counts):,} different labels, "
            f"such as {listing(map(repr, rare[:3]))}, which look like ids, measurements or free "
            "text. Name the column of classes in `columns: {label: NAME}`, or list them "
            "in `classes`."
        )
    numbers = [name for name in counts if re.fullmatch(r"-?\d+", name)]
    texts = [name for name in counts if re.fullmatch(r"\D{3,}", name)]
    if min(len(numbers), len(texts)) > 1:
        raise StudyError(
            f"{annotations.origin}: some labels are numbers ({listing(sorted(numbers), 4)}) and some are "
            f"words ({listing(sorted(texts), 4)}). Use one coding, or map each to its class in "
            "`classes`."
        )
    common = counts.most_common(_MOST_CLASSES_COMPARED)
    problems = [
        f"{_place(annotations, {name})}: '{name}' is rare, and may mean '{other}'. Mend it. "
        f"{_LIST_THE_CLASSES}"
        for name, count in common
        for other, others in common
        if 4 * count <= others and _may_mean(name, other, count)
    ]
    refuse("Labels", problems)


def _may_mean(name: str, other: str, count: int) -> bool:
    """A typo or an abbreviation. `grade 2` and `grade 3`, or `atypical` and `typical`, differ."""
    own, theirs = (
        " ".join(w for w in words(a) if w not in words(b))
        for a, b in ((name, other), (other, name))
    )
    if count == 1 and own and not theirs and len(other) > 3:  # Such as `benign (repeat)`.
        return other == name[: len(other)]
    if not own or len(theirs) < 4 or re.search(r"\d", own + theirs):
        return False
    if count <= 2 and len(own) > 1 and other.startswith(name):
        return True
    negated = _NEGATION.sub("", own, 1) if _NEGATION.match(own) else own
    opposite = _NEGATION.sub("", theirs, 1) if _NEGATION.match(theirs) else theirs
    if negated == theirs or opposite in (own, negated):
        return False
    return SequenceMatcher(None, own, theirs).ratio() >= 0.8


def _place(annotations: Annotations, names: set[str]) -> str:
    """The tables and lines that give these labels, or else the folder."""
    keys, lines = set(map(key, names)), defaultdict(list)
    for image, (table, line) in annotations.lines.items():
        if not keys.isdisjoint(map(key, annotations.labels.get(image, ()))):
            lines[table].append(line)
    return (
        "; ".join(f"{table}, {line_numbers(own)}" for table, own in lines.items())
        or annotations.origin
    )
