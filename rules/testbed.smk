rule simulate:
    """Show what label noise does, and when it can be found, where the truth is known."""
    output:
        page=report(f"{RESULTS}/report.html", category="Results"),
        answer=f"{RESULTS}/answer.txt",
        figures=directory(f"{RESULTS}/figures"),
        tables=expand(f"{TABLES}/{{name}}.csv", name=["posterior", "boundary", "detection"]),
    log:
        f"{LOGS}/simulate.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(20),
    params:
        spec=planned_spec("simulate"),
    script:
        "../scripts/simulate.py"


ruleorder: simulate > report > figures
