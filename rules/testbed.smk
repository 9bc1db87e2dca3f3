rule testbed:
    """Show what label noise does, and when it can be found, where the truth is known."""
    output:
        page=report(f"{RESULTS}/report.html", category="Results"),
        answer=f"{RESULTS}/answer.txt",
        figures=directory(f"{RESULTS}/figures"),
        tables=expand(f"{TABLES}/{{name}}.csv", name=["posterior", "boundary", "detection"]),
    log:
        f"{LOGS}/testbed.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(20),
    params:
        testbed=planned_spec("testbed"),
    script:
        "../scripts/stage.py"


# A testbed's report has the same paths as a grid's.
if "testbed" in PLAN.jobs:

    ruleorder: testbed > report > figures

else:

    ruleorder: report > figures > testbed
