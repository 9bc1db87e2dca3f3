"""Check that an environment can run its stages by itself."""

import subprocess
import sys
from pathlib import Path

from goldcross.base.errors import StudyError
from goldcross.base.files import Location, write_text

_IMPORTS = {
    "data": [
        *("goldcross.data.builtin.fetch", "goldcross.data.intake", "goldcross.data.pixels"),
        *("goldcross.labeling.controls", "goldcross.core.zero_shot", "goldcross.labeling.labeler"),
        *("goldcross.study.checks", "sklearn.datasets", "pydicom", "python_calamine"),
        *("openpyxl", "charset_normalizer"),
    ],
    "labeling": [
        *("goldcross.encoders.embed", "goldcross.encoders.prompts"),
        *("open_clip", "transformers.models.clip", "sentencepiece"),
    ],
    "training": [
        *("goldcross.training.cell", "goldcross.training.weights", "goldcross.encoders.features"),
        *("goldcross.training.fit", "goldcross.training.export", "onnxscript"),
        "goldcross.base.gpu_check",
    ],
    "analysis": [
        *("goldcross.analysis.collect", "goldcross.analysis.labelers", "goldcross.analysis.study"),
        *("goldcross.paper.compare", "goldcross.report.figures", "goldcross.report.page"),
        *("goldcross.decision.advice", "goldcross.report.decision", "goldcross.report.card"),
        *("goldcross.audit.findings", "goldcross.report.audit", "goldcross.report.testbed"),
        "goldcross.decision.search_start",
    ],
}
ENVIRONMENTS = list(_IMPORTS)

# Snakemake lends scripts the launcher's packages, which would hide a missing pin. Take goldcross
# alone from there.
_ALONE = """
import importlib, sys
sys.path.insert(0, sys.argv[1])
import goldcross
del sys.path[0]
for name in sys.argv[2:]:
    importlib.import_module(name)
"""


def check_environment(name: str, output: Location) -> None:
    command = [sys.executable, "-I", "-c", _ALONE, str(Path(__file__).parents[1]), *_IMPORTS[name]]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        reason = done.stderr.strip().rpartition("\n")[2]
        raise StudyError(
            f"{sys.prefix} cannot run the stage '{name}' ({reason}). Install goldcross with all "
            "its dependencies, or add `--sdm conda`."
        )
    write_text(output, f"{sys.prefix}\n")
