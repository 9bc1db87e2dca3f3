"""Check that a conda environment can run its stages, before the network is out of reach."""

import subprocess
import sys
from dataclasses import dataclass

from goldcross.base.errors import StudyError
from goldcross.base.files import write_text
from goldcross.jobs.code import PACKAGE, reached_code
from goldcross.jobs.stage import Job

DEPENDS_ON_CODE = False

# For each environment, the libraries that our modules import only once they need them.
LATE_IMPORTS = {
    "data": ["sklearn.datasets", "pydicom", "python_calamine", "openpyxl", "charset_normalizer"],
    "labeling": ["open_clip", "transformers.models.clip", "sentencepiece", "onnxscript"],
    "training": ["onnxscript"],
    "analysis": ["sklearn.linear_model"],
}
# Snakemake lends the launcher's packages to every script, which would hide a missing pin. This
# program takes only goldcross itself from there.
_IMPORT_ALONE = """
import importlib, sys
sys.path.insert(0, sys.argv[1])
import goldcross
del sys.path[0]
for name in sys.argv[2:]:
    importlib.import_module(name)
"""


@dataclass(frozen=True)
class Spec:
    """The rule makes this itself, since only the rules know which stage runs where."""

    environment: str
    stages: list[str]
    time: float  # An environment can break or move, so each `prepare` checks it again.


def run(job: Job, spec: Spec) -> None:
    modules = {own for stage in spec.stages for own in reached_code(f"stages.{stage}")}
    names = [f"goldcross.{name}" for name in ("jobs.runner", *sorted(modules))]
    names += LATE_IMPORTS[spec.environment]
    command = [sys.executable, "-I", "-c", _IMPORT_ALONE, str(PACKAGE.parent), *names]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        reason = done.stderr.strip().rpartition("\n")[2]
        raise StudyError(
            f"{sys.prefix} cannot run the stages of the environment '{spec.environment}' "
            f"({reason}). Install goldcross with all its dependencies, or add `--sdm conda`."
        )
    write_text(job.output, f"{sys.prefix}\n")
