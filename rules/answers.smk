# A decision, a model and an audit are no job's outputs, or Snakemake would delete them before it
# makes the next. Their jobs write receipts instead, as `goldcross.answers` explains.

from goldcross.answers import is_in_place

RECEIPTS = {stage: f"{WORK}/receipts/{stage}.json" for stage in ("advise", "export", "rank")}


def results_of_receipt(wildcards, output):
    return str(Path(output[0]).parents[2])


def has_answer(stage):
    with plain_errors():
        return is_in_place(RESULTS, RECEIPTS[stage], PLAN.jobs[stage][""]["spec"])


def answer_inputs(stage):
    """Also force the job if its answer is stale or incomplete, which Snakemake cannot see."""

    def inputs(wildcards):
        paths = planned_inputs(stage)(wildcards)
        if workflow.is_main_process and not has_answer(stage):
            workflow.dag.forcerules.add(getattr(rules, stage).rule)
        return paths

    return inputs


# These rules let a command line, or another workflow, ask for an answer by its path. They run
# nothing, so Snakemake leaves their outputs in place.
rule decision_files:
    input:
        RECEIPTS["advise"],
    output:
        page=f"{RESULTS}/decision.html",
        table=f"{RESULTS}/decision.csv",
        answer=f"{RESULTS}/decision.txt",
        details=directory(f"{RESULTS}/decision"),


rule model_files:
    input:
        RECEIPTS["export"],
    output:
        models=directory(f"{RESULTS}/model"),
        answer=f"{RESULTS}/fit.txt",


rule audit_files:
    input:
        RECEIPTS["rank"],
    output:
        page=f"{RESULTS}/audit/images.html",
        answer=f"{RESULTS}/audit.txt",
        suspects=f"{RESULTS}/audit.csv",
        precision=f"{RESULTS}/audit/precision.csv",
        flips=f"{RESULTS}/audit/flips.csv",
        transitions=f"{RESULTS}/audit/transitions.csv",
