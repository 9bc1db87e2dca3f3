rule decide:
    input:
        goal_files("decide_page", *rules.gallery.output),


rule head:
    """Fit the head to the gold labels, and score it by cross-validation."""
    input:
        unpack(planned_inputs("head")),
    output:
        f"{WORK}/head/{{key}}.npz",
    log:
        f"{LOGS}/head/{{key}}.log",
    conda:
        "../envs/analysis.yaml"
    threads: lambda wildcards: machine().cores
    resources:
        mem_mb=planned_memory("head"),
        runtime=minutes(30),
    params:
        head=planned_spec("head"),
    script:
        "../scripts/stage.py"


rule decide_estimate:
    """Estimate whether weak labels help, by cross-validating linear heads."""
    input:
        unpack(planned_inputs("decide_estimate")),
    output:
        f"{WORK}/decide_estimate/{{key}}.json",
    log:
        f"{LOGS}/decide_estimate/{{key}}.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(30),
    params:
        decide_estimate=planned_spec("decide_estimate"),
    script:
        "../scripts/stage.py"


rule decide_page:
    """Write the decision, its forecast and the next batch to label."""
    input:
        unpack(answer_inputs("decide_page")),
    output:
        receipt("decide_page"),
    log:
        f"{LOGS}/decide_page.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10),
    params:
        decide_page=planned_spec("decide_page"),
    script:
        "../scripts/stage.py"


rule decision_files:
    """Name the files that `decide_page` puts in place."""
    input:
        receipt("decide_page"),
    output:
        page=f"{RESULTS}/decision.html",
        table=f"{RESULTS}/decision.csv",
        answer=f"{RESULTS}/decision.txt",
        details=directory(f"{RESULTS}/decision"),
