"""Tell which columns of a label table hold the labels, the groups and the split."""

from dataclasses import dataclass

from goldcross.data.annotations import SPLIT_NAMES
from goldcross.data.names import key
from goldcross.data.tables import Table, is_missing
from goldcross.errors import StudyError, listing
from goldcross.files import Settings

FLAGS = {"1": True, "true": True, "yes": True, "0": False, "false": False, "no": False}

_LABEL_NAMES = {"label", "labels", "class", "classes", "classname", "diagnosis", "dx", "target"}
_LABEL_NAMES |= {"category", "finding", "findings", "findinglabels", "gold", "groundtruth"}
_GROUP_NAMES = {
    word + ending
    for word in ("group", "patient", "subject", "case", "lesion", "slide", "wsi")
    for ending in ("", "id", "no", "no.", "number", "#")
}


@dataclass(frozen=True)
class Columns:
    labels: list[int]  # One of class names, or several of flags.
    groups: list[int]
    split: int | None


def find_columns(table: Table, stated: Settings) -> Columns:
    def values(column: int) -> set[str]:
        return {
            key(cell)
            for cell in {row[column] for row in table.rows.values()}
            if not is_missing(cell)
        }

    labels = [table.column(name) for name in stated["label"] or ()]
    labels = labels or _at_most_one(table, "label", table.columns_named(_LABEL_NAMES))

    # A name alone can mislead: `set` may hold anything, and `lesion` may be a finding.
    vague = table.columns_named({"set", "subset", "partition"})
    splits = table.columns_named({"split"}) + [c for c in vague if values(c) & SPLIT_NAMES.keys()]
    splits = (
        [table.column(stated["split"])] if stated["split"] else _at_most_one(table, "split", splits)
    )
    if stated["group"] is None:
        named = (c for c in table.columns_named(_GROUP_NAMES) if c not in [*labels, *splits])
        groups = [column for column in named if not values(column) <= FLAGS.keys()]
    else:
        groups = [table.column(name) for name in stated["group"]]

    if not labels:
        taken = {table.image_column, *splits, *groups}
        labels = [c for c, name in enumerate(table.header) if name and c not in taken and values(c)]
        if len(labels) != 1 and not (labels and all(values(c) <= FLAGS.keys() for c in labels)):
            raise StudyError(
                f"{table.path}: cannot tell which of {listing(table.header)} holds the label. "
                "Name it in `columns: {label: NAME}`, or list one 0/1 column per class there."
            )
    return Columns(labels, groups, splits[0] if splits else None)


def _at_most_one(table: Table, role: str, found: list[int]) -> list[int]:
    if len(found) > 1:
        raise StudyError(
            f"{table.path}: {listing(table.header[column] for column in found)} could each be the "
            f"{role} column. Choose one in `columns: {{{role}: NAME}}`."
        )
    return found
