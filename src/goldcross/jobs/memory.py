"""The memory that this process and its children may use. It is often less than the machine has."""

import os
from collections.abc import Iterator
from pathlib import Path

import psutil

_PROCESS = Path("/proc/self")
# Above memory.high, the kernel slows a group to a crawl. The last is of cgroup v1.
_LIMIT_FILES = ("memory.max", "memory.high", "memory.limit_in_bytes")


def memory_limit_mb() -> int:
    """The least of the machine's memory, the container's limit and the Slurm allocation."""
    limits = [size >> 20 for size in (psutil.virtual_memory().total, *_cgroup_limits())]
    return min(*limits, _slurm_limit_mb() or limits[0])


def _slurm_limit_mb() -> int:
    """0 where there is none. Not every cluster enforces it through a control group."""

    def number(name: str) -> int:
        text = os.environ.get(f"SLURM_{name}", "")
        return int(text) if text.isdecimal() else 0

    return (
        number("MEM_PER_NODE")
        or number("MEM_PER_CPU") * (number("CPUS_ON_NODE") or number("CPUS_PER_TASK") or 1)
        or number("MEM_PER_GPU") * number("GPUS_ON_NODE")
    )


def _cgroup_limits() -> Iterator[int]:
    """In bytes."""
    for folder in _cgroup_folders():
        texts = [line for name in _LIMIT_FILES for line in _lines(folder / name)]
        # In cgroup v1, this also counts the parent groups that a container cannot see.
        stats = _lines(folder / "memory.stat")
        texts += [line.removeprefix("hierarchical_memory_limit ") for line in stats]
        yield from map(int, filter(str.isdecimal, texts))


def _cgroup_folders() -> Iterator[Path]:
    """Those of this process's control group and of its parents, whose limits bind it too."""
    groups = {}  # By the type of their file system.
    for line in _lines(_PROCESS / "cgroup"):
        _, controllers, path = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            groups["cgroup" if controllers else "cgroup2"] = Path(path)
    for line in _lines(_PROCESS / "mountinfo"):
        mount, _, system = line.partition(" - ")
        if group := groups.get(system.partition(" ")[0]):
            # A container mounts only its own part of the tree, which starts at `root`.
            root, mount_point = mount.split()[3:5]
            inside = group.relative_to(root) if group.is_relative_to(root) else Path()
            yield from (mount_point / folder for folder in (inside, *inside.parents))


def _lines(path: Path) -> list[str]:
    """macOS has none of these files, and each version of cgroups has only some."""
    try:
        return path.read_text("utf-8", "replace").splitlines()
    except OSError:
        return []
