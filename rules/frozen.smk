# The recipe `frozen`. A run fits its cells in batches. A cell that is asked for by its path gets a
# job of its own, with the same result.


rule frozen_batch:
    """Fit and score up to 500 frozen cells."""
    input:
        unpack(batch_inputs),
    output:
        f"{WORK}/frozen_batch/{{key}}.txt",
    log:
        f"{LOGS}/frozen_batch/{{key}}.log",
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=planned_memory("frozen_batch"),
        runtime=minutes_on_one_core("frozen_batch"),
    params:
        frozen_batch=planned_spec("frozen_batch"),
    script:
        "../scripts/stage.py"


rule frozen:
    """Fit and score one frozen cell."""
    input:
        unpack(planned_inputs("frozen")),
    output:
        metrics=f"{RESULTS}/cells/{{key}}/metrics.json",
        predictions=f"{RESULTS}/cells/{{key}}/predictions.npz",
    log:
        f"{RESULTS}/cells/{{key}}/train.log",
    wildcard_constraints:
        key=cell_keys(FROZEN_KEY),
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=planned_memory("frozen"),
        runtime=minutes_on_one_core("frozen"),
    params:
        frozen=planned_spec("frozen"),
    script:
        "../scripts/stage.py"


BATCHES = [path_of(Output("frozen_batch", key)) for key in PLAN.jobs.get("frozen_batch", ())]
