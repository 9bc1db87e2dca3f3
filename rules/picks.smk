rule pick_pool:
    """Gather the embeddings and scores that `goldcross label` and `goldcross next` pick from."""
    input:
        unpack(planned_inputs("pick_pool")),
    output:
        directory(f"{WORK}/pick_pool/{{key}}"),
    log:
        f"{LOGS}/pick_pool/{{key}}.log",
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=planned_memory("pick_pool"),
        runtime=minutes(10),
    params:
        pick_pool=planned_spec("pick_pool"),
    script:
        "../scripts/stage.py"


rule picks:
    """Replay the picks on the gold labels, for the cells of `draw: active`."""
    input:
        unpack(planned_inputs("picks")),
    output:
        f"{WORK}/picks/{{key}}.npz",
    log:
        f"{LOGS}/picks/{{key}}.log",
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=planned_memory("picks"),
        runtime=minutes(120),
    params:
        picks=planned_spec("picks"),
    script:
        "../scripts/stage.py"
