"""What the folders, label tables and label arrays of a data set say about each image."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from goldcross.data.depth import Scales
from goldcross.data.notes import Note, NoteKind


@dataclass
class Annotations:
    """The readers of folders and tables fill this in, and `build_dataset` turns it into arrays.

    Mappings are by image name. An image with no label, group or split has no entry for it.
    """

    labels: dict[str, list[str]] = field(default_factory=dict)
    groups: dict[str, set[str]] = field(default_factory=dict)
    splits: dict[str, str] = field(default_factory=dict)  # The split that came with the data.
    # A stratified split that goldcross made. It takes the place of the random one.
    stratified_splits: dict[str, str] = field(default_factory=dict)
    notes: list[Note] = field(default_factory=list)
    origin: str = ""  # The file or folder that the labels come from, for messages.
    images: list[str] = field(default_factory=list)  # The images to use, sorted by their digest.
    # The other images. A spare copy maps to the original that is used, and any other image to "".
    left_out: dict[str, str] = field(default_factory=dict)
    copies: list[tuple[str, str]] = field(default_factory=list)  # Pairs that show the same picture.
    group_origins: list[str] = field(default_factory=list)  # Such as "the column 'MRN'".
    scales: Scales = field(default_factory=dict)

    # These come from the answers that experts gave through goldcross.
    own_labels: dict[str, list[str]] = field(default_factory=dict)  # `labels` without the answers.
    picked: set[str] = field(default_factory=set)  # The images that a model chose for labelling.
    answered: list[str] = field(default_factory=list)  # The images whose label they decide.

    # The rest comes from label tables only.
    lines: dict[str, tuple[Path, int]] = field(default_factory=dict)  # Where each label stands.
    headers: list[str] = field(default_factory=list)  # All headers of the first table.
    # The headers in use, by their role: `image`, `label`, `group`, `split` or `reader`.
    columns: dict[str, list[str]] = field(default_factory=dict)
    # The values of the columns that may hold groups, by header and then by image.
    other_columns: dict[str, dict[str, set[str]]] = field(
        default_factory=lambda: defaultdict(lambda: defaultdict(set))
    )

    def add_note(self, text: str, kind: NoteKind = "info") -> None:
        if (note := Note(text, kind)) not in self.notes:
            self.notes.append(note)
