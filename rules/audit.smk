rule audit:
    input:
        goal_files("audit_page"),


rule audit_find:
    """Find one data set's suspect labels, and measure its labelers' noise."""
    input:
        unpack(planned_inputs("audit_find")),
    output:
        f"{WORK}/audit_find/{{key}}.json",
    log:
        f"{LOGS}/audit_find/{{key}}.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(30),
    params:
        audit_find=planned_spec("audit_find"),
    script:
        "../scripts/stage.py"


rule audit_page:
    """Write the suspect labels as a table and a gallery."""
    input:
        unpack(answer_inputs("audit_page")),
    output:
        receipt("audit_page"),
    log:
        f"{LOGS}/audit_page.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10),
    params:
        audit_page=planned_spec("audit_page"),
    script:
        "../scripts/stage.py"


rule audit_files:
    """Name the files that `audit_page` puts in place."""
    input:
        receipt("audit_page"),
    output:
        page=f"{RESULTS}/audit/images.html",
        answer=f"{RESULTS}/audit.txt",
        suspects=f"{RESULTS}/audit.csv",
        precision=f"{RESULTS}/audit/precision.csv",
        flips=f"{RESULTS}/audit/flips.csv",
        transitions=f"{RESULTS}/audit/transitions.csv",
