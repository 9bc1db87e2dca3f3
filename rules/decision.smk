rule weigh:
    """Weigh the weak labels against gold alone, by cross-validating linear heads."""
    input:
        unpack(planned_inputs("weigh")),
    output:
        f"{WORK}/advice/{{key}}.json",
    log:
        f"{LOGS}/weigh/{{key}}.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(30),
    params:
        spec=planned_spec("weigh"),
    script:
        "../scripts/weigh.py"


rule advise:
    """Write the decision, its forecast and the next batch to label."""
    input:
        unpack(answer_inputs("advise")),
    output:
        RECEIPTS["advise"],
    log:
        f"{LOGS}/advise.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10),
    params:
        spec=planned_spec("advise"),
        results=results_of_receipt,
    script:
        "../scripts/advise.py"


rule decision_files:
    """Name the files that `advise` puts in place."""
    input:
        RECEIPTS["advise"],
    output:
        page=f"{RESULTS}/decision.html",
        table=f"{RESULTS}/decision.csv",
        answer=f"{RESULTS}/decision.txt",
        details=directory(f"{RESULTS}/decision"),


rule replay:
    """Replay the decision on the draws of one arm, for the back-test."""
    input:
        unpack(planned_inputs("replay")),
    output:
        f"{WORK}/replays/{{key}}.csv",
    log:
        f"{LOGS}/replay/{{key}}.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(120),
    params:
        spec=planned_spec("replay"),
    script:
        "../scripts/replay.py"


rule scout:
    """Say where a search of one curve of gains should start."""
    input:
        unpack(planned_inputs("scout")),
    output:
        f"{WORK}/scouting/{{key}}.npz",
    log:
        f"{LOGS}/scout/{{key}}.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(30),
    params:
        spec=planned_spec("scout"),
    script:
        "../scripts/scout.py"
