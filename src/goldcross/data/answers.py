"""The file of answers that experts gave through `goldcross label` and `goldcross add`."""

import csv
import fcntl
import io
import os
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass, fields
from pathlib import Path

from goldcross.base.errors import StudyError
from goldcross.base.files import atomic, escape_formula
from goldcross.data.tables import read_table

FORMAT = "1"
BY_MODEL, AT_RANDOM, FOR_REVIEW = "model", "random", "review"


@dataclass(frozen=True)
class Answer:
    """One row of the file. A row of the file of batches is the same, with no label yet."""

    image: str
    label: str
    who: str
    when: str
    picked: str  # `BY_MODEL`, `AT_RANDOM` or `FOR_REVIEW`.
    table_label: str  # What the user's own labels said of the image at the time.
    batch: str  # Empty for an answer that was given on the page.
    dataset: str
    content: str  # From `content_id`. It finds an image that has been renamed.
    format: str = FORMAT


COLUMNS = [own.name for own in fields(Answer)]


def content_id(digest: int) -> str:
    """The letters in front keep a spreadsheet from reading it as a number."""
    return f"sha{digest:016x}"


def answers_path(study: Path) -> Path:
    return study.with_suffix(".labels.csv")


def csv_text(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(escape_formula, row) for row in rows)
    return text.getvalue()


class AnswerFile:
    """Rows are only ever added. Several processes may add theirs at the same time."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._stamp: tuple[int, ...] | None = None
        self._answers: dict[int, Answer] = {}
        self._text = ""  # The file in our own form, with any columns that the user has added.
        self._header = COLUMNS

    def read(self) -> dict[int, Answer]:
        """The answers by their line, oldest first. An unchanged file is not read again."""
        if (stamp := self._current_stamp()) != self._stamp:
            self._load(exists=bool(stamp))
            self._stamp = stamp
        return self._answers

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other writers out, from reading the file to adding to it."""
        lock = self.path.with_name(f".{self.path.name}.lock")
        with self._saving():
            descriptor = os.open(lock, os.O_RDWR | os.O_CREAT, 0o666)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    def append(self, answers: Sequence[Answer]) -> None:
        """Call this inside `locked`. The answers are on disk when it returns.

        The file is replaced whole, so neither a kill nor a full disk can leave half a row.
        """
        earlier, target = self.read(), self.path.resolve()
        by_name = (dict(zip(COLUMNS, astuple(own), strict=True)) for own in answers)
        text = self._text + csv_text([own.get(n, "") for n in self._header] for own in by_name)
        with self._saving(), atomic(target, durable=True) as partial:
            # Excel reads a CSV file as UTF-8 only if it starts with a byte order mark.
            partial.write_text(text, "utf-8-sig")
            if target.exists():
                shutil.copymode(target, partial)
        self._answers = earlier | dict(enumerate(answers, max(earlier, default=1) + 1))
        self._text, self._stamp = text, self._current_stamp()

    def _current_stamp(self) -> tuple[int, ...]:
        if not self.path.exists():
            return ()
        status = self.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns

    def _load(self, *, exists: bool) -> None:
        header, rows, answers = list(COLUMNS), dict[int, list[str]](), dict[int, Answer]()
        if exists:
            try:
                table = read_table(self.path, "image")
                columns = list(map(table.column, COLUMNS))
            except StudyError as error:
                raise StudyError(
                    f"{error}\ngoldcross keeps its own rows in that file, with the columns "
                    f"{', '.join(COLUMNS)}. Restore them, or rename a file of your own."
                ) from error
            names = dict(zip(columns, COLUMNS, strict=True))
            header, rows = [names.get(*own) for own in enumerate(table.header)], table.rows
            answers = {line: Answer(*(row[n] for n in columns)) for line, row in rows.items()}
        for line, answer in answers.items():
            if answer.format != FORMAT:
                raise StudyError(
                    f"{self.path}, line {line}: has the format '{answer.format}', not {FORMAT}. "
                    "If a later goldcross wrote it, upgrade. Otherwise mend or delete the line."
                )
        self._header, self._answers = header, answers
        self._text = csv_text([header, *rows.values()])

    @contextmanager
    def _saving(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StudyError(
                f"{self.path}: cannot be written ({error.strerror}). Its earlier rows are safe. "
                "Free some disk, or check the folder's permissions, and try again."
            ) from error
