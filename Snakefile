from pathlib import Path

from snakemake.utils import min_version

min_version("9.27")

ROOT = Path(workflow.snakefile).parent


configfile: str(ROOT / "config" / "config.yaml")


report: "rules/provenance.rst"


include: "rules/common.smk"
include: "rules/requests.smk"
include: "rules/run.smk"
include: "rules/download.smk"
include: "rules/data.smk"
include: "rules/labeling.smk"
include: "rules/training.smk"
include: "rules/analysis.smk"
include: "rules/report.smk"


rule all:
    default_target: True
    input:
        rules.report.output,
        rules.tables.output,
        rules.figures.output,
        COMPARISON,
        rules.analyse.output,
        rules.assess.output,
        rules.collect.output,
        METRICS,
        PREDICTIONS,
        planned_outputs("check"),


onstart:
    start()
