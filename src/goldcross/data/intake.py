"""Read a user's images and labels, and name all that is wrong with them in one message."""

import os
from dataclasses import dataclass

from goldcross.data.annotations import Annotations
from goldcross.data.dataset import Dataset
from goldcross.data.decode import decode_images
from goldcross.data.index import REFUSED, Index, index_images
from goldcross.data.labels import annotate, build_dataset
from goldcross.data.sources import Source
from goldcross.data.splits import Splits
from goldcross.errors import StudyError
from goldcross.files import Location, Settings

# Past this, a slip in the table would take minutes to report, so decoding waits for its own job.
MOST_IMAGES_CHECKED = 5000


@dataclass(frozen=True)
class Intake:
    index: Index
    said: Annotations
    dataset: Dataset
    splits: Splits


def take_in(
    settings: Settings,
    source: Source,
    table: Location | None,
    more_tables: list[str],
    saved_split: Location | None,
) -> Intake:
    index, messages = index_images(source), []
    try:
        said = annotate(settings, source, index, table, more_tables)
        if REFUSED not in index.values():
            return Intake(index, said, *build_dataset(settings, index, said, saved_split))
    except StudyError as error:
        messages.append(str(error))
    few = len(index) <= MOST_IMAGES_CHECKED
    suspects = {image: digest for image, digest in index.items() if few or digest == REFUSED}
    try:
        list(decode_images(source, suspects, lambda _: None, workers=os.cpu_count() or 1))
    except StudyError as error:
        messages.append(str(error))
    raise StudyError("\n".join(messages))
