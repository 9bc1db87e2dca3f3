COMPARISON = rules.compare.output if "compare" in PLAN.jobs else []


rule tables:
    """Write the tables as Markdown and LaTeX."""
    input:
        unpack(planned_inputs("tables")),
        analysis=rules.analyse.output,
        assessment=rules.assess.output,
        comparison=COMPARISON,
    output:
        expand(
            f"{TABLES}/{{table}}.{{suffix}}",
            table=[*READABLE_TABLES, *(PAPER_TABLES if COMPARISON else ())],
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
        spec=planned_spec("tables"),
    script:
        "../scripts/tables.py"


rule figures:
    """Draw the figures, as PDF and PNG."""
    input:
        unpack(planned_inputs("figures")),
        cells=rules.collect.output.cells,
        analysis=rules.analyse.output,
        assessment=rules.assess.output,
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
        spec=planned_spec("figures"),
    script:
        "../scripts/figures.py"


rule report:
    """Write the report, which holds none of the user's own images."""
    input:
        unpack(planned_inputs("report")),
        cells=rules.collect.output.cells,
        analysis=rules.analyse.output,
        comparison=COMPARISON,
        mistakes=rules.assess.output.mistakes,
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
        spec=planned_spec("report"),
    script:
        "../scripts/report.py"


rule gallery:
    """Show the user's own images, as the student sees them."""
    input:
        unpack(planned_inputs("gallery")),
        mistakes=rules.assess.output.mistakes if "assess" in PLAN.jobs else [],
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
        spec=planned_spec("gallery"),
    script:
        "../scripts/gallery.py"


if PLAN.report_only:
    workflow.localrules(*(name_of(stage) for stage in PLAN.jobs))
