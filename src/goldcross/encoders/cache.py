"""Keep each image's vector from one model, so that no image is embedded twice."""

import time
from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np

from goldcross.base.errors import StudyError
from goldcross.base.files import intact, write_arrays
from goldcross.base.fingerprints import fingerprint
from goldcross.base.logs import log

_FULL_SHARD = 8192  # In images. A shard is held in memory whole.
EVERY_IMAGE = slice(None)
# Takes positions among the digests, and yields a batch of them at a time with their vectors.
type Embedder = Callable[[np.ndarray], Iterable[tuple[np.ndarray, np.ndarray]]]


class VectorCache:
    """A folder of shards, each an .npz file with the arrays `digests` and `vectors`.

    A shard never changes once it is written. So any number of jobs can fill one folder at once.
    """

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def lacks(self, digests: np.ndarray) -> np.ndarray:
        """For each digest, whether no shard has it."""
        held = [np.empty(0, np.uint64)]
        for path in self._shards():
            with intact(path), np.load(path) as shard:
                held.append(shard["digests"])
        return ~np.isin(digests, np.concatenate(held))

    def fill(
        self, digests: np.ndarray, embed: Embedder, minutes: float, share: slice = EVERY_IMAGE
    ) -> None:
        """Embed this `share` of the images, except those that the cache has.

        A shard is written at least every so many `minutes`, so a killed job loses no more.
        """
        lacking = self.lacks(digests[share])
        wanted, known = np.arange(len(digests))[share][lacking], (~lacking).sum()
        log.info("Embedding %d images; %d are embedded already.", len(wanted), known)
        batches, count, saved = list[tuple[np.ndarray, np.ndarray]](), 0, time.monotonic()
        try:
            for positions, vectors in embed(wanted) if len(wanted) else ():
                batches.append((digests[positions], vectors))
                count += len(positions)
                if count >= _FULL_SHARD or time.monotonic() - saved >= 60 * minutes:
                    self._write(batches)
                    batches, count, saved = [], 0, time.monotonic()
        finally:  # Neither Ctrl-C nor one unreadable image should cost the work so far.
            self._write(batches)

    def read(self, digests: np.ndarray) -> np.ndarray:
        """The vectors of these digests, of shape (digests, width)."""
        vectors, unread = np.empty((0, 0), np.float32), np.arange(len(digests))
        for path in self._shards():
            with intact(path), np.load(path) as shard:
                held = shard["digests"]
                if (here := np.isin(digests[unread], held)).any():
                    order, stored = held.argsort(), shard["vectors"]
                    rows = order[held.searchsorted(digests[unread[here]], sorter=order)]
                    if not vectors.size:
                        vectors = np.empty((len(digests), stored.shape[1]), np.float32)
                    vectors[unread[here]], unread = stored[rows], unread[~here]
            if not len(unread):
                return vectors
        raise StudyError(f"{self.folder}: has lost files since this run began. Run again.")

    def _shards(self) -> list[Path]:
        # The small ones come first, so that a few vectors are not sought in a whole pool's file.
        return sorted(self.folder.glob("*.npz"), key=lambda path: (path.stat().st_size, path))

    def _write(self, batches: list[tuple[np.ndarray, np.ndarray]]) -> None:
        if batches:
            digests, vectors = map(np.concatenate, zip(*batches, strict=True))
            path = self.folder / f"shard-{fingerprint(digests)}.npz"
            write_arrays(path, digests=digests, vectors=vectors)
