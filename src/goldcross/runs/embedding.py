"""`goldcross.embed`: embed images from Python, with the workflow's pipeline and cache."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from goldcross.base.errors import StudyError, refuse
from goldcross.base.files import Location
from goldcross.data.dataset import Dataset
from goldcross.data.depth import Scales
from goldcross.data.index import Index, index_images
from goldcross.data.sources import Source, is_container
from goldcross.data.survey import survey_images
from goldcross.encoders.cache import VectorCache
from goldcross.encoders.weights import fetch_labeler
from goldcross.jobs.code import code_hash
from goldcross.jobs.config import Config
from goldcross.jobs.graph import Graph, Output
from goldcross.jobs.versions import Code, identities
from goldcross.stages import embed as stage
from goldcross.stages.fetch_labeler import plan_weights
from goldcross.study.encoders import Network, default_encoders, find_network
from goldcross.study.labelers import HubModel

type OneImage = Location | Image.Image
_PNG_MODES = ("1", "L", "LA", "P", "RGB", "RGBA")


class Embeddings(np.ndarray):  # type: ignore[misc]
    """A float32 array of shape (images, sum of widths), with three more attributes.

    A slice of it, or the result of arithmetic on it, is a plain array without them.
    """

    names: list[str]  # The image of each row.
    encoders: list[str]  # The encoders' names, in the order of their columns.
    widths: list[int]  # Each encoder's number of columns.

    def __getitem__(self, key: Any) -> Any:
        return np.asarray(self)[key]

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def __str__(self) -> str:
        return str(np.asarray(self))

    def __reduce__(self) -> Any:
        return np.ndarray.view, (np.asarray(self), Embeddings), vars(self), None, None, _set_state


def _set_state(array: Embeddings, attributes: dict[str, object]) -> None:
    for name, value in attributes.items():
        setattr(array, name, value)


def embed(
    images: OneImage | Iterable[OneImage],
    encoders: Location | Iterable[Location] | None = None,
    *,
    resources: Location = Config.resources,
) -> Embeddings:
    """Each image's unit vectors from the encoders, side by side, of shape (images, sum of widths).

    `images` is a file, a folder or an archive, whose images come in the sorted order of their
    names. Or it is a list of files or PIL images, which keep their order. The result's `names` has
    each row's image, and its `widths` each encoder's number of columns.

    `encoders` are catalog names, timm names, Hub ids or folders. The default is `siglip` and
    `dinov2-small`. Weights and vectors are cached in `resources`, which studies share.
    """
    cache = Path(resources).expanduser()
    networks = _find_networks(encoders, cache)
    with tempfile.TemporaryDirectory() as scratch:
        source, listed = _open(images, cache, Path(scratch))
        index = index_images(source)
        names = listed or sorted(index)
        dataset, scales = _unlabelled_dataset(source, index, names)
        parts = [_vectors(network, source, dataset, scales, cache) for network in networks]
    result: Embeddings = np.hstack(parts)[dataset.row].view(Embeddings)
    result.names, result.encoders = names, [network.name for network in networks]
    result.widths = [part.shape[1] for part in parts]
    return result


def _find_networks(encoders: Location | Iterable[Location] | None, cache: Path) -> list[Network]:
    if encoders is None:
        return default_encoders()
    names = [encoders] if isinstance(encoders, str | Path) else list(encoders)
    if not names or not all(isinstance(name, str | Path) for name in names):
        raise StudyError("`encoders`: give one or more names or folders, or None for the default.")
    return [find_network(os.fspath(name), Path(), cache) for name in names]


class _ListedFiles(Source):
    def __init__(self, files: dict[str, Path], scratch: Path) -> None:
        super().__init__(scratch, scratch)
        self.files = files

    def __str__(self) -> str:
        return "`images`"


def _open(
    images: OneImage | Iterable[OneImage], cache: Path, scratch: Path
) -> tuple[Source, list[str] | None]:
    """The images as a source. For a list, also each item's name in that source."""
    if isinstance(images, str | Path):
        if not (path := Path(images).expanduser()).exists():
            raise StudyError(f"{path}: does not exist. Give an image, a folder or an archive.")
        return Source(path, cache), None
    names, files, problems = list[str](), dict[str, Path](), list[str]()
    for number, item in enumerate([images] if isinstance(images, Image.Image) else images):
        if isinstance(item, Image.Image):
            # As a lossless file, it is read as any other image is, and is cached by its content.
            name = f"<image {number}>.{'png' if item.mode in _PNG_MODES else 'tiff'}"
            item.save(path := scratch / name, exif=item.getexif().tobytes(), compress_level=1)
        elif isinstance(item, str | Path):
            name, path = os.fspath(item), Path(item).expanduser()
            if not path.is_file() or is_container(name):
                problems.append(f"{name} is no image file. Give a folder or archive by itself.")
        else:
            kind = type(item).__name__
            raise StudyError(f"`images`: item {number} is a {kind}. Give files or PIL images.")
        names.append(name)
        files[name] = path
    refuse("`images`", problems if names else ["is empty. Give at least one image."])
    return _ListedFiles(files, scratch), names


def _unlabelled_dataset(
    source: Source, index: Index, names: list[str]
) -> tuple[Dataset, Scales | None]:
    """The images in this order, and their intensity scales as `StudyData` has them."""
    survey, count = survey_images(source, index), len(names)
    if survey.problems:
        raise StudyError(survey.problems)
    scales = survey.scales(names)
    dataset = Dataset(
        image=np.array(names),
        digest=np.array([index[name] for name in names], np.uint64),
        split=np.full(count, "train"),
        group=np.array(names),
        labelled=np.zeros(count, bool),
        targets=np.zeros((count, 0), bool),
        classes=[],
        task="multi-label",
        split_given=False,
        notes=[],
        scales=scales,
    )
    return dataset, scales if scales or survey.of(names)["is_dicom"].any() else None


def _vectors(
    network: Network, source: Source, dataset: Dataset, scales: Scales | None, cache: Path
) -> np.ndarray:
    """Do what the rules `fetch_labeler` and `embed` would do, with the same cache."""
    graph = Graph({}, identities({"embed": Code(code_hash("stages.embed"), stage.VERSION)}))
    weights, model = plan_weights(graph, network.model)
    settings = None if network.embeds_as_labeler else network.settings

    def embed(rows: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        from goldcross.base.hardware import claim_hardware
        from goldcross.encoders.embed import embed_rows

        folder = cache / "labelers" / model if isinstance(weights, Output) else Path(str(weights))
        if isinstance(network.model, HubModel) and not folder.exists():
            fetch_labeler(network.model.repo, network.model.revision, folder)
        hardware = claim_hardware(os.process_cpu_count() or 1)
        return embed_rows(folder, settings, source, dataset, rows, hardware)

    shards = VectorCache(cache / "embeddings" / stage.cache_folder(graph, model, scales, settings))
    shards.fill(digests := np.unique(dataset.digest), embed, Config.checkpoint_minutes)
    return shards.read(digests)
