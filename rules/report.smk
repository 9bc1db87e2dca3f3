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
        f"{LOGS}/tables.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=1000,
        runtime=10,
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
        directory(f"{RESULTS}/figures"),
    log:
        f"{LOGS}/figures.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        spec=planned_spec("figures"),
    script:
        "../scripts/figures.py"


rule report:
    """Write the report, and the page that shows the user's own images."""
    input:
        unpack(planned_inputs("report")),
        cells=rules.collect.output.cells,
        analysis=rules.analyse.output,
        comparison=COMPARISON,
        mistakes=rules.assess.output.mistakes,
        figures=rules.figures.output[0],
    output:
        page=f"{RESULTS}/report.html",
        images=f"{RESULTS}/images.html",
        answer=f"{RESULTS}/answer.txt",
    log:
        f"{LOGS}/report.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=2000,
        runtime=10,
    params:
        spec=planned_spec("report"),
    script:
        "../scripts/report.py"
