rule judge:
    """Find one data set's suspect labels, and measure its labelers' noise."""
    input:
        unpack(planned_inputs("judge")),
    output:
        f"{WORK}/findings/{{key}}.json",
    log:
        f"{LOGS}/judge/{{key}}.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(30),
    params:
        spec=planned_spec("judge"),
    script:
        "../scripts/judge.py"


rule rank:
    """Write the suspect labels as a table and a gallery."""
    input:
        unpack(answer_inputs("rank")),
    output:
        RECEIPTS["rank"],
    log:
        f"{LOGS}/rank.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10),
    params:
        spec=planned_spec("rank"),
        results=results_of_receipt,
    script:
        "../scripts/rank.py"


rule audit_files:
    """Name the files that `rank` puts in place."""
    input:
        RECEIPTS["rank"],
    output:
        page=f"{RESULTS}/audit/images.html",
        answer=f"{RESULTS}/audit.txt",
        suspects=f"{RESULTS}/audit.csv",
        precision=f"{RESULTS}/audit/precision.csv",
        flips=f"{RESULTS}/audit/flips.csv",
        transitions=f"{RESULTS}/audit/transitions.csv",
