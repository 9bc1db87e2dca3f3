COMPARISON, COMPARISON_TABLES = [], ()
if "compare" in PLAN.jobs:
    COMPARISON, COMPARISON_TABLES = rules.compare.output, PAPER_TABLES
elif "law" in PLAN.jobs:
    COMPARISON, COMPARISON_TABLES = rules.law.output, LAW_TABLES


rule tables:
    """Write the tables as Markdown and LaTeX."""
    input:
        unpack(planned_inputs("tables")),
        analysis=rules.analyse.output,
        assessment=rules.assess_labelers.output,
        comparison=COMPARISON,
    output:
        expand(
            f"{TABLES}/{{table}}.{{suffix}}",
            table=[*READABLE_TABLES, *COMPARISON_TABLES],
            suffix=["md", "tex"],
        ),
    log:
        f"{REPORTS}/logs/tables.log",
    group:
        REPORTING
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(1000),
        runtime=minutes(10),
    params:
        tables=planned_spec("tables"),
    script:
        "../scripts/stage.py"


rule figures:
    """Draw the figures, as PDF and PNG."""
    input:
        unpack(planned_inputs("figures")),
        cells=rules.collect.output.cells,
        analysis=rules.analyse.output,
        assessment=rules.assess_labelers.output,
        comparison=COMPARISON,
    output:
        report(directory(f"{REPORTS}/figures"), patterns=["{name}.png"], category="Figures"),
    log:
        f"{REPORTS}/logs/figures.log",
    group:
        REPORTING
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(30),
    params:
        figures=planned_spec("figures"),
    script:
        "../scripts/stage.py"


rule report:
    """Write the report, which holds none of the user's own images."""
    input:
        unpack(planned_inputs("report")),
        cells=rules.collect.output.cells,
        analysis=rules.analyse.output,
        comparison=COMPARISON,
        mistakes=rules.assess_labelers.output.mistakes,
        figures=rules.figures.output[0],
    output:
        page=report(f"{REPORTS}/report.html", category="Results"),
        answer=f"{REPORTS}/answer.txt",
    log:
        f"{REPORTS}/logs/report.log",
    group:
        REPORTING
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10),
    params:
        report=planned_spec("report"),
    script:
        "../scripts/stage.py"


rule gallery:
    """Show the user's own images, as the student sees them."""
    input:
        unpack(planned_inputs("gallery")),
        mistakes=rules.assess_labelers.output.mistakes if "assess_labelers" in PLAN.jobs else [],
    output:
        f"{REPORTS}/images.html",
    log:
        f"{REPORTS}/logs/gallery.log",
    group:
        REPORTING
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10),
    params:
        gallery=planned_spec("gallery"),
    script:
        "../scripts/stage.py"


GRID_FILES = goal_files(
    "collect",
    *(*rules.report.output, *rules.gallery.output, *rules.tables.output, *rules.figures.output),
    *(*COMPARISON, *rules.analyse.output, *rules.assess_labelers.output, *METRICS, *PREDICTIONS),
    *BATCHES,
)

if PLAN.report_only:
    workflow.localrules(*(name_of(stage) for stage in PLAN.jobs))
