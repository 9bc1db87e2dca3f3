rule train:
    """Train and score one cell."""
    input:
        unpack(planned_inputs("train")),
    output:
        metrics=f"{RESULTS}/cells/{{key}}/metrics.json",
        predictions=f"{RESULTS}/cells/{{key}}/predictions.npz",
    log:
        f"{RESULTS}/cells/{{key}}/train.log",
    conda:
        "../envs/training.yaml"
    threads: threads_per_cell()
    resources:
        mem_mb=lambda wildcards: cell_memory_mb(planned_job("train", wildcards)["spec"]),
        runtime=720,
    params:
        spec=planned_spec("train"),
    script:
        "../scripts/train.py"
