"""Time whole commands, and print the results."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

BASELINES = Path(__file__).with_name("baselines")
CORES = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
GOLDCROSS = Path(sys.executable).with_name("goldcross")


def timed(*command, watch=None):
    """The seconds that the command takes. `watch` is called with its process id as it runs."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=output, stderr=output)
        while watch and process.poll() is None:
            watch(process.pid)
            time.sleep(0.1)
        if process.wait():
            output.seek(0)
            sys.exit(f"{output.read()[-3000:]}\nThis failed: {command[:4]}")
        return time.perf_counter() - start


def python(*arguments):
    return timed(sys.executable, *arguments)


def workflow(*arguments, goal="run"):
    return timed(GOLDCROSS, goal, "study.yaml", *arguments, "--cores", CORES)


def with_memory(*command):
    """The seconds that the command takes, and the peak private memory of all its processes in MB.

    Private memory is the resident memory that no file backs.
    """
    import psutil

    peaks = [0]

    def record(pid):
        try:
            members = [root := psutil.Process(pid), *root.children(recursive=True)]
            peaks.append(sum(m.rss - m.shared for m in map(psutil.Process.memory_info, members)))
        except psutil.NoSuchProcess:
            pass

    return timed(*command, watch=record), max(peaks) / 1e6


def show(what, values, unit="", digits=2):
    """Print the median of the rounds and their range, on one line."""
    low, middle, high = (f"{v:,.{digits}f}" for v in np.quantile(values, [0, 0.5, 1]))
    spread = f"({low} to {high})" if np.size(values) > 1 else "(one round)"
    print(f"  {what:<58}{middle:>9} {unit:<6}{spread}", flush=True)


def show_ratio(what, theirs, ours):
    show(what, np.divide(theirs, ours), "times")
