from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

ROOT = Path(workflow.snakefile).parent


configfile: str(ROOT / "config" / "config.yaml")


report: "rules/provenance.rst"


include: "rules/common.smk"
include: "rules/requests.smk"
include: "rules/run.smk"
include: "rules/answers.smk"
include: "rules/download.smk"
include: "rules/data.smk"
include: "rules/shards.smk"
include: "rules/labeling.smk"
include: "rules/picks.smk"
include: "rules/training.smk"
include: "rules/batches.smk"
include: "rules/frozen.smk"
include: "rules/analysis.smk"
include: "rules/report.smk"
include: "rules/decide.smk"
include: "rules/fit.smk"
include: "rules/audit.smk"
include: "rules/testbed.smk"
include: "rules/gpu.smk"


if "testbed" in PLAN.jobs:
    DEFAULT_FILES = rules.testbed.output
elif CELLS or GRID in PLAN.refusals:
    DEFAULT_FILES = [GRID_FILES]
else:
    DEFAULT_FILES = [goal_files("decide_page", *rules.gallery.output)]


rule all:
    """A study's report, or for a study with no experiments, its decision."""
    default_target: True
    input:
        *DEFAULT_FILES,


onstart:
    start()
