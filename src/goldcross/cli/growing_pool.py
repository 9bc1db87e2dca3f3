"""Open the labelling page on a small sample of the pool, and embed larger ones meanwhile."""

import os
import threading
from collections.abc import Callable

from goldcross.base.errors import StudyError
from goldcross.base.logs import log
from goldcross.cli.labelling import open_study
from goldcross.cli.launch import make_files
from goldcross.loop.study import OpenStudy
from goldcross.stages.embed import output_path

# On two cores, an expert who takes three seconds for an image does not run out before the next one.
_SIZES = (32, 128, 512)
_LOW_PRIORITY = 10


def with_pool(arguments: list[str], size: int | None) -> list[str]:
    return [*arguments, "--config", f"pool={size}"] if size else arguments


def sample_sizes(study: OpenStudy) -> list[int | None]:
    """The sizes to embed in turn. The last is None, which stands for the study's own."""
    needed = study.plan.jobs["pick_pool"][study.pick_pool_folder.name].upstream()
    embeddings = (output_path(study.source.resources, own) for own in needed if own.rule == "embed")
    if all(path.exists() for path in embeddings):
        return [None]
    unlabelled = int((~study.dataset.labelled).sum())
    return [*(size for size in _SIZES if 1.5 * size <= unlabelled), None]


def grow_in_background(
    sizes: list[int | None],
    arguments: list[str],
    dataset: str,
    use: Callable[[OpenStudy], None],
    *,
    verbose: bool,
) -> None:
    """Call `use` with the study at each of these sizes, as soon as that has been embedded."""

    def embedded(given: list[str]) -> OpenStudy:
        asked = None
        # New answers may double the sample, so the study is planned again after each run.
        while not (folder := (study := open_study(given, dataset)).pick_pool_folder).exists():
            if folder == asked:
                raise StudyError("The embedding has failed.")
            make_files([asked := folder], given, verbose=verbose, check=False)
        return study

    def grow() -> None:
        os.nice(_LOW_PRIORITY)  # On Linux, only for this thread and the jobs that it starts.
        try:
            for size in sizes:
                use(embedded(with_pool(arguments, size)))
            log.info("The pool is embedded.")
        except StudyError as error:
            log.warning("%s The picks go on from the images that are ready.", error)

    if sizes:
        print("More images are being embedded. Other runs in this folder must wait for that.")
        threading.Thread(target=grow, daemon=True).start()
