from goldcross.jobs import job, log, rerun_command
from goldcross.training.cell import run_cell

with job(snakemake.log[0], snakemake.params.spec) as spec:
    command = rerun_command(snakemake.config, snakemake.output.metrics, snakemake.threads)
    log.debug("To run this cell alone:\n%s", command)
    run_cell(
        spec,
        snakemake.output.metrics,
        labels=snakemake.input.labels,
        pixels=snakemake.input.pixels,
        weak=snakemake.input.get("weak"),
        weights=snakemake.input.get("weights"),
        threads=snakemake.threads,
        title=snakemake.wildcards.key,
    )
