from pathlib import Path

from goldcross.base.logs import log
from goldcross.base.process import no_collecting
from goldcross.jobs.runner import job, rerun_command
from goldcross.jobs.spare import holds_result, put_in_place, spare_of

with job(snakemake.log[0], snakemake.params.spec) as spec:
    metrics = snakemake.output.metrics
    log.debug(
        "To run this cell alone:\n%s", rerun_command(snakemake.config, metrics, snakemake.threads)
    )
    if holds_result(spare_of(metrics), snakemake.params.spec):
        log.info("%s: finished earlier, so its files are put back.", snakemake.wildcards.key)
    else:
        with no_collecting():
            from goldcross.training.cell import run_cell

        run_cell(
            spec,
            spare_of(metrics),
            labels=snakemake.input.labels,
            pixels=snakemake.input.pixels,
            first_stages=Path(snakemake.config["resources"], "stages").expanduser(),
            weak=snakemake.input.get("weak"),
            weights=snakemake.input.get("weights"),
            threads=snakemake.threads,
            gpu_mb=snakemake.resources.gpu and snakemake.resources.gpu_mb,
            cuda=snakemake.config["cuda"],
            checkpoint_minutes=float(snakemake.config["checkpoint_minutes"]),
            title=snakemake.wildcards.key,
        )
    put_in_place(metrics)
