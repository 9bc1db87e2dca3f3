# A decision, a model and an audit are no job's outputs, or Snakemake would delete them before it
# makes the next. Their jobs write receipts instead, as `goldcross.jobs.answers` explains.
#
# The `*_files` rules let a command line, or another workflow, ask for an answer by its path. They
# run nothing, so Snakemake leaves their outputs in place.

from goldcross.jobs.answers import is_in_place


def receipt(stage):
    return f"{WORK}/{stage}/receipt.json"


def has_answer(stage):
    with user_errors():
        return is_in_place(Path(receipt(stage)), PLAN.jobs[stage][""].spec)


def answer_inputs(stage):
    """Also force the job if its answer is stale or incomplete, which Snakemake cannot see."""

    def inputs(wildcards):
        paths = planned_inputs(stage)(wildcards)
        if workflow.is_main_process and not has_answer(stage):
            workflow.dag.forcerules.add(getattr(rules, stage).rule)
        return paths

    return inputs
