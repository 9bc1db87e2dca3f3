"""Hand a batch of images to an expert who is elsewhere, and keep a record of it."""

import secrets
from collections.abc import Callable
from pathlib import Path

from goldcross.base.errors import StudyError
from goldcross.base.files import atomic
from goldcross.core.picks import Picker, open_rows
from goldcross.data.answers import AT_RANDOM, BY_MODEL, Answer, csv_text
from goldcross.decision.head import HeadInputs
from goldcross.decision.picking import picking_pool
from goldcross.loop.study import OpenStudy, Pick

type Batch = dict[str, Answer]  # By each image's present name, its row in the record.
type Writer = Callable[[OpenStudy, Batch], str]


def item_id(row: Answer) -> str:
    """What a page or a task carries in place of the file's name, which may give the label away."""
    return f"{row.batch}-{row.content}"


def more_to_embed(study: OpenStudy) -> str:
    """A sentence to add where the picks have run out, if they came from a sample of the pool."""
    if not study.dataset.n_left_out:
        return ""
    return " That is of the embedded images. To embed more, raise `decision.pool`."


def sheet_text(study: OpenStudy, batch: Batch) -> str:
    # Excel reads a CSV file as UTF-8 only if it starts with a byte order mark.
    rows = ((image, "", row.batch) for image, row in batch.items())
    return "\ufeff" + csv_text([("image", "label", "batch"), *rows])


def hand_out(
    study: OpenStudy, inputs: HeadInputs, count: int, path: Path, write: Writer, *, at_random: bool
) -> Batch:
    """Pick up to `count` images, and write them to `path`. None is handed out again."""
    pool, names = picking_pool(inputs, study.order, study.pictures), study.dataset.image
    with study.batches.locked():
        progress = study.progress(state := study.state(), [])
        if not len(rows := open_rows(pool, progress.taken)[:count]):
            again = " `--again` writes those that are still out." if state.out else ""
            raise StudyError(
                f"{study.path}: no image is left to pick.{again}{more_to_embed(study)}"
            )
        if at_random:
            is_random = pool.are_fair(rows, head_has_picked=progress.head_has_picked)
        else:
            rows, is_random = Picker(pool, progress.taken).batch(progress, len(rows))
        name = f"batch{secrets.token_hex(4)}"
        batch = {
            image: study.new_row(Pick(image, AT_RANDOM if chance else BY_MODEL), None, "", name)
            for image, chance in zip(names[rows].tolist(), is_random.tolist(), strict=True)
        }
        with atomic(path) as partial:
            partial.write_text(write(study, batch), "utf-8")
            study.batches.append(list(batch.values()))
    return batch


def hand_out_again(study: OpenStudy, count: int, path: Path, write: Writer) -> Batch:
    """Write up to `count` of the images that are still out, as when a batch was lost."""
    if not (batch := dict(list(study.state().out.items())[:count])):
        raise StudyError(f"{study.path}: no image is still out. Leave out --again.")
    with atomic(path) as partial:
        partial.write_text(write(study, batch), "utf-8")
    return batch
