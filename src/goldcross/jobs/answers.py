"""The files of a decision, a model or an audit, which only a whole new answer may replace.

Snakemake deletes a job's outputs before the job starts. Its `update()` flag is no cure: it restores
its backup by deleting and copying, and after a kill the leftover backup of a folder fails the next
run. So the job's only output is a receipt, which says what settings made the files in place.
"""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from goldcross.base.files import atomic, read_json, write_json
from goldcross.base.fingerprints import fingerprint
from goldcross.model.card import PLOT_FILE

_INCOMING = ".incoming-"
# Only some answers have these files, and an old one would pass for a part of the new answer.
_NEVER_KEPT = (
    "forecast+*",
    *(f"model/*/{name}" for name in ("model.safetensors", "config.json", PLOT_FILE)),
)


@contextmanager
def new_answer(receipt: Path, spec: str) -> Iterator[Path]:
    """Yield an empty folder. On success, its entries replace those of the same names in results."""
    incoming = results_of(receipt) / f"{_INCOMING}{receipt.parent.name}"
    receipt.unlink(missing_ok=True)
    _move_in(incoming)
    with atomic(incoming) as partial:
        new = partial / "new"
        new.mkdir(parents=True)
        (partial / "old").mkdir()
        yield new
        files = sorted(str(path.relative_to(new)) for path in new.rglob("*") if path.is_file())
    _move_in_detached(incoming)
    write_json(receipt, {"spec": fingerprint(spec), "files": files})


def results_of(receipt: Path) -> Path:
    """The results folder of a receipt, which lies in `work/STAGE/` there."""
    return receipt.parents[2]


def is_in_place(receipt: Path, spec: str) -> bool:
    """Whether the results folder holds every file of the answer to this spec."""
    if not receipt.exists():
        return False
    made = read_json(receipt)
    whole = all((results_of(receipt) / name).exists() for name in made["files"])
    return whole and made["spec"] == fingerprint(spec)


def finish_replacements(results: Path) -> None:
    """Move in each whole answer that a power cut, or the end of a cluster job, left waiting."""
    for incoming in results.glob(f"{_INCOMING}*"):
        _move_in(incoming)


def _move_in_detached(incoming: Path) -> None:
    """Several renames are not one atomic step, so a child does them, outside our process group.

    No signal to the run reaches the child, and the next run waits for the lock that it inherits.
    """
    with suppress(OSError):  # There may be no memory for a child.
        if (child := os.fork()) == 0:
            try:
                os.setsid()
                _move_in(incoming)
            finally:
                os._exit(0)
        os.waitpid(child, 0)
    _move_in(incoming)  # If the child failed, this finishes its work or raises its error.


def _move_in(incoming: Path) -> None:
    """It is safe to repeat after a stop at any point. Old and new files are never side by side."""
    if not incoming.exists():
        return
    results, entries = incoming.parent, sorted(incoming.glob("new/*"))
    for entry in entries:
        with suppress(FileNotFoundError):
            (results / entry.name).rename(incoming / "old" / entry.name)
    for entry in entries:
        entry.rename(results / entry.name)
    for old in list(incoming.glob("old/*")):
        _keep_unreplaced(old, results / old.name)
    shutil.rmtree(incoming)


def _keep_unreplaced(old: Path, new: Path) -> None:
    """A user's notes, or the model of a data set that was renamed, go back where they were."""
    if old.is_symlink() or not (old.is_dir() and new.is_dir()):
        return
    for path in list(old.iterdir()):
        if os.path.lexists(twin := new / path.name):
            _keep_unreplaced(path, twin)
        elif not any(map(path.match, _NEVER_KEPT)):
            path.rename(twin)
