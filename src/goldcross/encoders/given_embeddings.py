"""The option `--embeddings`, for a model whose encoders were computed elsewhere."""

from pathlib import Path

import numpy as np

from goldcross.base.errors import StudyError, counted
from goldcross.data.dataset import Dataset
from goldcross.data.index import Index
from goldcross.data.sources import Source
from goldcross.encoders.embedding_file import read_embedding_file
from goldcross.model.predictions import Embed


def embeddings_from(files: list[Path], widths: list[int]) -> Embed | None:
    """A reader of the `files`, for a model that takes embeddings of these `widths`, if any."""
    if files and not widths:
        raise StudyError("This model embeds the images itself. Leave out --embeddings.")
    if len(files) != len(widths):
        order = ", once for each and in the study's order" if len(widths) > 1 else ""
        raise StudyError(
            f"This model has {counted(len(widths), 'encoder')} that it cannot run itself. Embed "
            f"the images as for the study, and give --embeddings FILE.npz{order}."
        )
    for file in files:
        if not file.exists():
            raise StudyError(f"{file}: does not exist. Check the path after --embeddings.")

    def embed(source: Source, index: Index) -> dict[str, np.ndarray]:
        dataset, parts = _unlabelled(index), []
        root = source.path.parent if source.path.name in index else source.path
        for file, width in zip(files, widths, strict=True):
            parts.append(read_embedding_file(file, dataset, root)[dataset.row])
            if parts[-1].shape[1] != width:
                raise StudyError(
                    f"{file}: its embeddings have {parts[-1].shape[1]} dimensions, but the model "
                    f"takes {width}. Use the same encoder as for the study."
                )
        return dict(zip(index, np.hstack(parts), strict=True))

    return embed if files else None


def _unlabelled(index: Index) -> Dataset:
    names, count = np.array(list(index), str), len(index)
    return Dataset(
        image=names,
        digest=np.array(list(index.values()), np.uint64),
        split=np.full(count, "test"),
        group=names,
        labelled=np.zeros(count, bool),
        targets=np.zeros((count, 0), bool),
        classes=[],
        task="",
        split_given=False,
        notes=[],
    )
