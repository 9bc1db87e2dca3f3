"""Read embeddings that another tool computed, from an .npz file."""

from pathlib import Path

import numpy as np

from goldcross.base.causes import cause
from goldcross.base.errors import StudyError, counted, listing, refuse
from goldcross.base.logs import log
from goldcross.data.dataset import Dataset
from goldcross.data.finder import ImageFinder

_HOW_TO_SAVE = "Save it with np.savez(FILE, image=list_of_names, embedding=array_of_numbers)."


def read_embedding_file(path: Path, dataset: Dataset, root: Path | None) -> np.ndarray:
    """The embeddings as float32 of shape (rows, width), in the order of `dataset.row`.

    Names are matched as in a score file. `root` is the folder of the images: if a name has folders,
    they must agree with the image's path. Of identical files, only one needs a row.
    """
    names, embeddings = _read_arrays(path)
    problems: list[str] = []
    position_of = _match(names, ImageFinder(dataset.image.tolist(), root), problems)
    positions = np.full(dataset.row.max() + 1, -1)
    for image, row in zip(dataset.image.tolist(), dataset.row.tolist(), strict=True):
        positions[row] = position_of.get(image, positions[row])
    if missing := sorted(dataset.image[positions[dataset.row] < 0].tolist()):
        problems.append(f"no row for {listing(missing, 5)}. Embed every image of the data set.")
    finite = np.isfinite(embeddings).all(axis=1)
    if broken := [names[position] for position in position_of.values() if not finite[position]]:
        problems.append(f"NaN or infinite values for {listing(broken, 5)}. Embed them again.")
    refuse(path, problems)
    others = sorted(set(range(len(names))) - set(position_of.values()))
    if len(others) > (dataset.n_left_out or 0):
        shown = listing((names[position] for position in others), 3)
        rows = counted(len(others), "row")
        log.warning("%s: left out %s with no image in the data set: %s.", path, rows, shown)
    return embeddings[positions]


def _read_arrays(path: Path) -> tuple[list[str], np.ndarray]:
    try:
        with np.load(path, allow_pickle=False) as file:
            held = list(file)
            arrays = [file[name] for name in ("image", "embedding") if name in held]
    except Exception as error:  # Each kind of damage has an error of its own.
        pickled = "Object arrays" in str(error)
        problem = "holds Python objects" if pickled else f"is no .npz file ({cause(error)})"
        raise StudyError(f"{path}: {problem}. {_HOW_TO_SAVE}") from error
    if len(arrays) != 2:
        raise StudyError(
            f"{path}: needs the arrays `image` and `embedding`, but has {listing(held) or 'none'}. "
            f"{_HOW_TO_SAVE}"
        )
    names, embeddings = arrays
    if names.ndim != 1 or names.dtype.kind not in "USiu":
        raise StudyError(
            f"{path}: `image` must be a list of names, but is {names.dtype} of shape "
            f"{names.shape}. {_HOW_TO_SAVE}"
        )
    has_shape = embeddings.ndim == 2 and len(embeddings) == len(names) and embeddings.shape[1]
    if not has_shape or embeddings.dtype.kind not in "fiu":
        raise StudyError(
            f"{path}: `embedding` must be numbers of shape ({len(names)}, width), with a row for "
            f"each name in `image`, but is {embeddings.dtype} of shape {embeddings.shape}."
        )
    texts = np.strings.decode(names, "utf-8", "replace") if names.dtype.kind == "S" else names
    with np.errstate(over="ignore"):  # A value too large for float32 is refused as infinite.
        return [str(text).strip() for text in texts.tolist()], embeddings.astype(np.float32)


def _match(names: list[str], finder: ImageFinder, problems: list[str]) -> dict[str, int]:
    """Each image's position in `names`. Ambiguous and repeated names are added to `problems`."""
    zeros_lost = not any(name[:1] == "0" and name[1:2].isdecimal() for name in names)
    matches = [finder.match(name, zeros_lost=zeros_lost) for name in names]
    foreign, position_of = finder.foreign_folders(matches), dict[str, int]()
    for position, match in enumerate(matches):
        images = [] if match.above in foreign else match.images
        if len(images) > 1:
            problems.append(
                f"'{names[position]}' could be {listing(images[:4], 3)}. "
                "Give its folder and extension."
            )
        elif images and (first := position_of.setdefault(images[0], position)) != position:
            problems.append(f"rows {first} and {position} are both for '{images[0]}'. Keep one.")
    return position_of
