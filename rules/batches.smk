# Which cells a batch of the recipe `frozen` has to fit.

from functools import cache


@cache
def batch_cells(key):
    return frozen_batch.read_members(PLAN.jobs["frozen_batch"][key].spec)


@cache
def unfinished_cells(key):
    with user_errors():
        return frozen_batch.unfinished(batch_cells(key))


def cells_to_fit(due):
    """The cells that the batches among these jobs will fit. A forced batch fits all of its own."""
    keys = [name.key for name in due if name.rule == "frozen_batch"]
    return [
        cell
        for key in keys
        for cell in (batch_cells if is_forced("frozen_batch", key) else unfinished_cells)(key)
    ]


def batch_inputs(wildcards):
    """Also force the job if one of its cells is stale or gone, which Snakemake cannot see."""
    if workflow.is_main_process and unfinished_cells(wildcards.key):
        workflow.dag.forcefiles.add(path_of(Output("frozen_batch", wildcards.key)))
    return planned_inputs("frozen_batch")(wildcards)
