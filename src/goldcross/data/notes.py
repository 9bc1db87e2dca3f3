"""What the reader of a result should know about its data set."""

from dataclasses import dataclass
from typing import Literal

# A `caution` says why the scores may be too high, and the model card repeats it. A `source` says
# which file or column something was read from. A `sample` says how much of the pool was embedded.
# Every other note is `info`.
NoteKind = Literal["info", "caution", "source", "sample"]


@dataclass(frozen=True)
class Note:
    """Notes appear in reports that people send on, so they name no image."""

    text: str
    kind: NoteKind = "info"

    def __str__(self) -> str:
        return self.text
