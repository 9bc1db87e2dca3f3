"""Work out the labels that the experts' answers give, beside those of the user's table."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from goldcross.base.errors import StudyError, counted, line_numbers, refuse
from goldcross.data.annotations import Annotations
from goldcross.data.answer_words import AnswerWords, Said, Special
from goldcross.data.answers import AT_RANDOM, BY_MODEL, FOR_REVIEW, Answer, content_id
from goldcross.data.index import Index
from goldcross.data.names import in_class_order, key
from goldcross.data.settings import LabelSettings

Classes = frozenset[str]


@dataclass(frozen=True)
class GivenAnswers:
    """One data set's rows of the answers file, by their line."""

    path: Path
    rows: Mapping[int, Answer]

    @classmethod
    def of(
        cls, path: Path, rows: Mapping[int, Answer], dataset: str, most: int | None = None
    ) -> "GivenAnswers":
        own = [(line, answer) for line, answer in rows.items() if answer.dataset == dataset]
        return cls(path, dict(own[:most]))


class Standing(NamedTuple):
    """An answer that has not been undone."""

    line: int
    answer: Answer
    said: Said


@dataclass
class Outcome:
    """What the answers come to. Everything is by the image's present name."""

    standing: dict[str, list[Standing]] = field(default_factory=dict)  # Oldest first.
    labels: dict[str, Classes | None] = field(default_factory=dict)  # None after a tie.
    conflicts: dict[str, str] = field(default_factory=dict)  # Each says who disagrees.
    missing: list[int] = field(default_factory=list)  # The lines whose image is gone.
    # How each image has been picked, in all its rows. Those that were undone count too.
    ways: dict[str, set[str]] = field(default_factory=dict)

    def picked(self, image: str) -> str:
        """Why the image was shown. Once a model has picked it, no later answer changes that."""
        return BY_MODEL if BY_MODEL in self.ways[image] else self.standing[image][0].answer.picked


@dataclass(frozen=True)
class AnswerReader:
    index: Index
    table: Mapping[str, list[str]]  # The user's own labels, from a table or from folders.
    words: AnswerWords

    @classmethod
    def of(
        cls, index: Index, table: Mapping[str, list[str]], settings: LabelSettings
    ) -> "AnswerReader":
        found = {key(name): name for names in table.values() for name in names}.values()
        pairs = settings.classes or [(name, name) for name in in_class_order(found)]
        return cls(index, table, AnswerWords(pairs))

    def table_text(self, image: str) -> str:
        if image not in self.table:
            return ""
        return self.words.text(self.words.of_labels(self.table[image]))

    def find(self, answer: Answer) -> str | None:
        """The image's present name. Its content counts for more than its name."""
        digest = self.index.get(answer.image)
        if digest is not None and content_id(digest) == answer.content:
            return answer.image
        return self._by_content.get(answer.content, None if digest is None else answer.image)

    def outcome(self, given: GivenAnswers) -> Outcome:
        outcome, problems = Outcome(), []
        for line, answer in given.rows.items():
            try:
                said = self.words.parse(answer.label)
                if answer.picked not in (BY_MODEL, AT_RANDOM, FOR_REVIEW):
                    raise StudyError("`picked` must be model, random or review.")
            except StudyError as error:
                problems.append(f"line {line}: {error}")
                continue
            if not (image := self.find(answer)):
                outcome.missing.append(line)
                continue
            outcome.ways.setdefault(image, set()).add(answer.picked)
            standing = outcome.standing.setdefault(image, [])
            if said is not Special.UNDO:
                standing.append(Standing(line, answer, said))
            elif own := by_person(standing, answer.who):
                standing.remove(own[-1])
        if problems:
            problems.append("If you have renamed a class, map its old name to it in `classes`.")
        refuse(given.path, problems)
        outcome.standing = {image: own for image, own in outcome.standing.items() if own}
        for image, standing in outcome.standing.items():
            self._vote(image, standing, outcome)
        return outcome

    @cached_property
    def _by_content(self) -> dict[str, str]:
        return {content_id(digest): image for image, digest in reversed(self.index.items())}

    def _vote(self, image: str, standing: list[Standing], outcome: Outcome) -> None:
        """Each person's latest answer is a vote. So is a table that has changed since."""
        latest = {key(own.answer.who): own for own in standing if isinstance(own.said, frozenset)}
        votes = [
            (f"{own.answer.who} (line {own.line})", own.said)
            for own in latest.values()
            if isinstance(own.said, frozenset)
        ]
        if not votes:
            return
        overridden = {key(own.answer.table_label) for own in latest.values()}
        if image in self.table and key(self.table_text(image)) not in overridden:
            votes.append(("your table, since then,", self.words.of_labels(self.table[image])))
        (best, most), *others = Counter(said for _, said in votes).most_common()
        outcome.labels[image] = None if others and others[0][1] == most else best
        if others:
            sides = (f"{who} says {self.words.text(said)}" for who, said in votes)
            outcome.conflicts[image] = "; ".join(sides)


def by_person(standing: Iterable[Standing], who: str) -> list[Standing]:
    return [own for own in standing if key(own.answer.who) == key(who)]


def apply_answers(
    given: GivenAnswers, reader: AnswerReader, annotations: Annotations, *, skip_missing: bool
) -> None:
    """Replace the labels of `annotations` where there is an answer."""
    outcome, name = reader.outcome(given), given.path.name
    if outcome.missing and not skip_missing:
        raise StudyError(
            f"{given.path}, {line_numbers(outcome.missing)}: found no such image as "
            f"'{given.rows[outcome.missing[0]].image}'. Put the images back, or to leave their "
            "answers out, set `skip_missing: true`."
        )
    labels = {
        image: own for image, own in annotations.labels.items() if image not in outcome.labels
    }
    annotations.labels = labels | {
        image: reader.words.as_labels(own)
        for image, own in outcome.labels.items()
        if own is not None
    }
    annotations.picked = {image for image in outcome.labels if outcome.picked(image) == BY_MODEL}
    annotations.answered = list(outcome.labels)

    counts = Counter[str]()
    for image, standing in outcome.standing.items():
        first, last = standing[0], standing[-1]
        counts["edited"] += last.answer.content != content_id(reader.index[image])
        if last.answer.picked == FOR_REVIEW and isinstance(last.said, frozenset):
            before = first.answer.table_label or first.answer.label
            counts["corrected"] += key(before) != key(last.answer.label)
    if outcome.missing:
        annotations.add_note(
            f"{name}: left out {counted(len(outcome.missing), 'row')} with no image."
        )
    if counts["edited"]:
        annotations.add_note(
            f"{counted(counts['edited'], 'image file')} changed after being labelled. The answers "
            f"in {name} still apply to the files of those names."
        )
    if outcome.conflicts:
        lines = (own.line for image in outcome.conflicts for own in outcome.standing[image])
        annotations.add_note(
            f"The answers about {counted(len(outcome.conflicts), 'image')} conflict with each "
            f"other or with a later edit to your table ({name}, {line_numbers(lines)}). The "
            "majority decides, and a tie leaves the image unlabelled. Settle them with "
            "`goldcross label --review`.",
            "caution",
        )
    if counts["corrected"]:
        annotations.add_note(
            f"Reviewing the audit's suspects changed {counted(counts['corrected'], 'label')}. Only "
            "labels that the model disagreed with were checked, so the scores may be too high.",
            "caution",
        )
