"""Share a machine's GPUs among jobs: each card is a row of slots, and each slot a file lock."""

import math
import os
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from filelock import FileLock, Timeout

from goldcross.base.fingerprints import fingerprint

_SLOT_MB = 1000
_USABLE_SHARE = 0.9
_SECONDS_BETWEEN_TRIES = 0.2


def take_slots(cards: dict[str, int], needed_mb: int) -> tuple[int, ExitStack]:
    """Wait until the emptiest card has room. Return its number, and the locks that hold the room.

    `cards` gives each card's memory in MB, under a name that is the same in every process.
    A job that needs more than a card has gets the largest one to itself.
    """
    folder = Path(tempfile.gettempdir(), f"goldcross-gpus-{os.getuid()}")
    folder.mkdir(mode=0o700, exist_ok=True)
    slots = {name: max(1, int(_USABLE_SHARE * mb / _SLOT_MB)) for name, mb in cards.items()}
    needed = min(math.ceil(needed_mb / _SLOT_MB), max(slots.values()))
    # One job asks at a time, and keeps its turn while it waits. Otherwise small jobs could keep
    # a large one waiting for ever.
    with FileLock(folder / f"turn-{fingerprint(sorted(cards))}"):
        while True:
            with ExitStack() as looking:
                free = [_free_slots(folder, name, count, looking) for name, count in slots.items()]
                card = max(range(len(free)), key=lambda number: len(free[number]))
                if len(free[card]) >= needed:
                    held = ExitStack()
                    for lock in free[card][:needed]:
                        held.enter_context(lock)
                    return card, held
            time.sleep(_SECONDS_BETWEEN_TRIES)


def _free_slots(folder: Path, card: str, count: int, held: ExitStack) -> list[FileLock]:
    free = []
    for slot in range(count):
        try:
            free.append(held.enter_context(FileLock(folder / f"{card}-{slot}", blocking=False)))
        except Timeout:
            continue
    return free
