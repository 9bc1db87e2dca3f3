"""An answer as the text of one cell: class names with | between them, or a special word."""

import re
from collections.abc import Iterable
from enum import Enum

from goldcross.base.errors import StudyError, suggestion
from goldcross.data.names import key
from goldcross.data.spellings import means_no_label


class Special(Enum):
    UNSURE = "unsure"
    UNDO = "undo"  # Takes back the same person's last answer about the image.


Said = frozenset[str] | Special  # The set holds class names, and may be empty if multi-label.
_SEPARATORS = (r"\|", r"[|;\n]", r"[|;\n,+]")


class AnswerWords:
    """A class may have a special word as its name. That word is then written in brackets."""

    def __init__(self, class_of_label: Iterable[tuple[str, str]]) -> None:
        pairs = list(class_of_label)
        self.classes = list(dict.fromkeys(name for _, name in pairs))
        by_name, by_label = ({key(pair[side]): pair[1] for pair in pairs} for side in (1, 0))
        # `classes` may map the table's label 1 to the class 0. An answer of 1 is still class 1.
        self._class_of, self._class_in_table = by_label | by_name, by_name | by_label
        self._label_of = {name: label for label, name in pairs}
        self._specials: dict[str, Said] = {own.value: own for own in Special} | {
            "none": frozenset()
        }
        self._known: dict[str, Said] = {}

    def text(self, said: Said) -> str:
        if said and not isinstance(said, Special):
            return "|".join(name for name in self.classes if name in said)
        word = said.value if isinstance(said, Special) else "none"
        return f"({word})" if word in self._class_of else word

    def of_labels(self, labels: Iterable[str]) -> frozenset[str]:
        """The classes of an image's labels in the user's table."""
        return frozenset(self._class_in_table.get(key(label), label) for label in labels)

    def as_labels(self, classes: Iterable[str]) -> list[str]:
        """The inverse of `of_labels`."""
        return sorted(self._label_of[name] for name in classes)

    def parse(self, text: str) -> Said:
        if text not in self._known:
            self._known[text] = self._parse(text)
        return self._known[text]

    def _parse(self, text: str) -> Said:
        if key(text) in self._class_of:
            return frozenset([self._class_of[key(text)]])
        if (word := key(text).strip("()")) in self._specials:
            return self._specials[word]
        for separator in _SEPARATORS:  # A class's name may hold a comma, so that comes last.
            parts = [part.strip() for part in re.split(separator, text) if part.strip()]
            if parts and all(key(part) in self._class_of for part in parts):
                return frozenset(self._class_of[key(part)] for part in parts)
        if means_no_label(text):
            return Special.UNSURE
        unknown = next((part for part in parts if key(part) not in self._class_of), text)
        raise StudyError(f"'{unknown}' is no class. {suggestion(unknown, self.classes)}")
