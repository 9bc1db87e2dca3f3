"""Copied as sitecustomize.py, this causes the mishap that `MISHAP` describes at an exact moment.

`MISHAP` holds the stage whose job is struck (empty for any process), a pattern for one of Python's
audit events with its first two arguments, and what to do at the first such event.
"""

import json
import os
import re
import signal
import sys
from contextlib import suppress
from pathlib import Path

STAGE, EVENT, ACTION = json.loads(os.environ["MISHAP"])
LAUNCHER = os.getpgrp()  # The tests start it as the leader of a process group.


def strike():
    if ACTION == "fail":
        raise RuntimeError("A planted fault.")
    if ACTION == "fill":
        with suppress(OSError), open("filler", "wb", buffering=0) as filler:
            while True:
                filler.write(bytes(2**20))
    else:
        name, whom = ACTION.split()
        (os.killpg if whom == "group" else os.kill)(LAUNCHER, signal.Signals[name])


def watch(event, arguments):
    if event in ("import", "open", "os.rename"):
        described = " ".join(map(str, [event, *arguments[:2]]))
        if re.match(EVENT, described) and not os.path.exists(os.environ["STRUCK"]):
            os.mkdir(os.environ["STRUCK"])
            strike()


def is_the_stages_job():
    """Snakemake runs a copy of the one script, which names the job's log at its top."""
    script = Path(sys.orig_argv[-1])
    return script.name.endswith(".stage.py") and f"logs/{STAGE}.log" in script.read_text()


if not STAGE or is_the_stages_job():
    sys.addaudithook(watch)
