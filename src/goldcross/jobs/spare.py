"""A finished cell keeps a spare copy of its files, which Snakemake does not know of.

Snakemake deletes a job's outputs whenever it starts the job again: after a kill, and when another
cell of its group has failed. The job then puts them back instead of training again.
"""

import shutil
from pathlib import Path

from goldcross.base.files import Location, atomic, read_json
from goldcross.base.fingerprints import canonical

_FILES = ("predictions.npz", "metrics.json")  # The last marks a cell as whole.


def spare_of(metrics: Location) -> Path:
    return Path(metrics).parent / ".spare" / "metrics.json"


def holds_result(metrics: Path, spec: str) -> bool:
    """Whether a whole cell with exactly this spec lies at this path."""
    whole = all(metrics.with_name(name).exists() for name in _FILES)
    return whole and canonical(read_json(metrics)["spec"]) == spec


def put_in_place(metrics: Location) -> None:
    for name in _FILES:
        with atomic(Path(metrics).with_name(name)) as partial:
            shutil.copyfile(spare_of(metrics).with_name(name), partial)


def discard_spare(metrics: Location) -> None:
    """Delete the spare copy and any checkpoint, so that the cell trains from its start."""
    shutil.rmtree(spare_of(metrics).parent, ignore_errors=True)
