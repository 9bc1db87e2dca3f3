"""PatchCamelyon: per split, the patches `x`, their labels `y`, and a table of their slides."""

from collections import Counter
from pathlib import Path

from goldcross.base.errors import StudyError
from goldcross.data.annotations import Annotations
from goldcross.data.arrays import open_arrays
from goldcross.data.builtin.official import find_file, require_file
from goldcross.data.index import Index
from goldcross.data.names import FLAGS, SPLIT_NAMES, key
from goldcross.data.settings import LabelSettings
from goldcross.data.sources import Source, readable
from goldcross.data.tables import read_table

_PREFIX = "camelyonpatch_level_2_split_"
_NO_SLIDES = (
    "No test_meta.csv names the slides, so intervals treat test patches as independent, "
    "and are too narrow."
)


def read(source: Source, index: Index, settings: LabelSettings) -> Annotations:
    holds_out_more = settings.split.test or settings.split.validation
    annotations, counts = Annotations(), Counter(image.partition("/")[0] for image in index)
    for split, count in counts.items():
        path = require_file(source, f"{_PREFIX}{split}_y.h5")
        with readable(path), open_arrays(path, source.resources) as arrays:
            labels = arrays["y"][:].ravel().tolist() if "y" in arrays else []
        if len(labels) != count:
            raise StudyError(
                f"{path}: its array `y` has {len(labels):,} labels, but {split}_x has {count:,} "
                "patches. A subset needs the same rows of both."
            )
        images = [f"{split}/{row}" for row in range(count)]
        annotations.labels |= {
            image: [str(label)] for image, label in zip(images, labels, strict=True)
        }
        annotations.splits |= dict.fromkeys(images, SPLIT_NAMES[split.lower()])
        if meta := find_file(source, rf"{_PREFIX}{split}_meta\.csv"):
            annotations.groups |= zip(images, _slides(meta, labels), strict=True)
        elif split == "train" and ("test" not in counts or holds_out_more):
            raise StudyError(
                f"{source}: without {_PREFIX}train_meta.csv, a new split would put one slide "
                "on both sides. Add it, or use the official test and valid files."
            )
        elif split == "test":
            annotations.add_note(_NO_SLIDES)
    return annotations


def _slides(path: Path, labels: list[int]) -> list[set[str]]:
    """Each patch's group. The table must agree with the `labels`, row by row."""
    table = read_table(path, "wsi")
    # Only tumour in the centre counts, so `tumor_patch` is not the label.
    centre = table.column("center_tumor_patch")
    rows = table.rows.values()
    if [FLAGS.get(key(row[centre])) for row in rows] != labels:
        raise StudyError(
            f"{path}: its rows are not those of the labels beside it. Check that valid and test "
            "are not swapped, and that a subset has the same rows in every file."
        )
    slides = {row[table.image_column] for row in rows}
    groups = {slide: {f"slide {slide}"} for slide in slides}
    return [groups[row[table.image_column]] for row in rows]
