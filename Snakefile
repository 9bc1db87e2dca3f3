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
include: "rules/answers.smk"
include: "rules/decision.smk"
include: "rules/model.smk"
include: "rules/audit.smk"
include: "rules/gpu.smk"


DECISION = goal("advise", *rules.advise.output, *rules.gallery.output)
REPORT = goal(
    "collect",
    *(*rules.report.output, *rules.gallery.output, *rules.tables.output, *rules.figures.output),
    *(*COMPARISON, *rules.analyse.output, *rules.assess.output, *rules.collect.output),
    *(*METRICS, *PREDICTIONS),
)


if "simulate" in PLAN.jobs:

    include: "rules/testbed.smk"

    REPORT = rules.simulate.output


rule all:
    default_target: True
    input:
        REPORT if {"train", "simulate"} & PLAN.jobs.keys() or "grid" in PLAN.refusals else DECISION,


rule decide:
    input:
        DECISION,


rule fit:
    input:
        goal("export", *rules.export.output),


rule audit:
    input:
        goal("rank", *rules.rank.output),


onstart:
    start()
