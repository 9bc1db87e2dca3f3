"""What is said of each image: by its folders, in a label table, or beside its array."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from goldcross.data.depth import Scales


@dataclass
class Annotations:
    """Each mapping is by image name, and leaves out the images that nothing is said of."""

    labels: dict[str, list[str]] = field(default_factory=dict)
    groups: dict[str, set[str]] = field(default_factory=dict)
    splits: dict[str, str] = field(default_factory=dict)
    cut: dict[str, str] = field(default_factory=dict)  # A split of ours, in place of a random one.
    notes: list[str] = field(default_factory=list)
    origin: str = ""  # The file or folder that the labels come from.
    # The images that are left out, each with the copy that stands in for it, or else "".
    stand_ins: dict[str, str] = field(default_factory=dict)
    copies: list[tuple[str, str]] = field(default_factory=list)  # Files of one picture.
    group_origins: list[str] = field(default_factory=list)  # Such as "the column 'MRN'".
    scales: Scales = field(default_factory=dict)

    # Of label tables only.
    lines: dict[str, tuple[Path, int]] = field(default_factory=dict)
    headers: list[str] = field(default_factory=list)  # Of the first table.
    columns: dict[str, list[str]] = field(default_factory=dict)  # Its headers, by their role.
    other_columns: dict[str, dict[str, set[str]]] = field(  # By header, then by image.
        default_factory=lambda: defaultdict(lambda: defaultdict(set))
    )
