"""`goldcross next`."""

import os
from pathlib import Path
from typing import Annotated

import typer

from goldcross.base.errors import StudyError, counted, listing
from goldcross.cli.labelling import AtRandom, DatasetName, Options, Study, embed_pool, open_study
from goldcross.cli.launch import Verbose, progress_and_errors

PLACE = 1.4
_HOLDS_IMAGES = (
    "It holds patients' images. Their names and metadata are removed, but any text that is burnt "
    "into the pixels remains. Send it only as you would send the images themselves."
)


def command(
    study: Study,
    file: Annotated[
        Path, typer.Argument(help="A sheet (.csv), a page (.html) or Label Studio's tasks (.json).")
    ],
    arguments: Options = None,
    count: Annotated[int, typer.Option(min=1, help="How many images.")] = 50,
    at_random: AtRandom = False,
    again: Annotated[
        bool, typer.Option("--again", help="Write images that are still out, and no new ones.")
    ] = False,
    dataset: DatasetName = None,
    verbose: Verbose = False,
) -> None:
    """Write the next batch to label, for an expert who is elsewhere."""
    from goldcross.base.files import write_text
    from goldcross.data.answers import BY_MODEL
    from goldcross.loop.batches import hand_out, hand_out_again, more_to_embed, sheet_text
    from goldcross.page.document import batch_page
    from goldcross.page.label_studio import config_text, tasks_text
    from goldcross.stages.pick_pool import load_pick_pool

    writers = {".csv": sheet_text, ".html": batch_page, ".json": tasks_text}
    arguments, kind = [study, *(arguments or [])], file.suffix.lower()
    config = file.with_suffix(".xml")
    with progress_and_errors():
        if kind not in writers:
            raise StudyError(f"{file}: must end in {listing(writers)}.")
        _require_free([file, config] if kind == ".json" else [file])
        opened = open_study(arguments, dataset)
        if again:
            batch = hand_out_again(opened, count, file, writers[kind])
        else:
            embed_pool(opened, arguments, verbose=verbose)
            inputs, _ = load_pick_pool(opened.pick_pool_folder, opened.dataset)
            batch = hand_out(opened, inputs, count, file, writers[kind], at_random=at_random)
        print(f"Wrote {counted(len(batch), 'image')} to {file}.")
        if len(batch) < count and not again:
            print(f"No more are left to pick.{more_to_embed(opened)}")
        elif note := opened.dataset.sample_note:
            print(note)
        if at_random and (left := sum(row.picked == BY_MODEL for row in batch.values())):
            print(f"The images kept for random picks have run out, so {left:,} will not be scored.")
        words, classes = opened.special_words(), opened.dataset.classes
        if kind == ".csv":
            several = f" Join several with |, or write {words['none']}."
            print(f"The names are those in {opened.data.path}.")
            print(f"As each label, write one of: {', '.join([*classes, words['unsure']])}.", end="")
            print("" if opened.dataset.exclusive else several)
        elif kind == ".html":
            print(f"{_HOLDS_IMAGES}\nThe expert opens it in a browser, and saves a CSV file.")
        else:
            write_text(config, config_text(opened))
            print(f"{_HOLDS_IMAGES}\nIn Label Studio, use {config} as the labelling config.")
        print(f"Then take the answers in with: goldcross add {study} ANSWERS")


def _require_free(paths: list[Path]) -> None:
    for path in paths:
        if os.path.lexists(path) or path.name.endswith((".labels.csv", ".batches.csv")):
            raise StudyError(f"{path}: may hold answers, so it is not replaced. Give another name.")
        if not os.access(path.parent, os.W_OK) or not path.parent.is_dir():
            raise StudyError(f"{path}: its folder is missing, or cannot be written to.")
