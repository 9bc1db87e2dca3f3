# The recipe `frozen`. A run fits its cells in batches. A cell that is asked for by its path gets a
# job of its own, with the same result.

from functools import cache


@cache
def batch_cells(key):
    return frozen_batch.read_members(PLAN.jobs["frozen_batch"][key].spec)


@cache
def unfinished_cells(key):
    with user_errors():
        return frozen_batch.unfinished(batch_cells(key))


def cells_to_fit(key):
    return batch_cells(key) if is_forced("frozen_batch", key) else unfinished_cells(key)


def batch_inputs(wildcards):
    """Also force the job if one of its cells is stale or gone, which Snakemake cannot see."""
    if workflow.is_main_process and unfinished_cells(wildcards.key):
        workflow.dag.forcefiles.add(path_of(Output("frozen_batch", wildcards.key)))
    return planned_inputs("frozen_batch")(wildcards)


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
