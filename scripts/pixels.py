from goldcross.data.pixels import write_pixels
from goldcross.data.sources import Source
from goldcross.jobs.runner import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    source = Source(snakemake.input.source, snakemake.config["resources"], spec["layout"])
    write_pixels(
        source,
        snakemake.input.labels,
        snakemake.output[0],
        size=spec["size"],
        workers=snakemake.threads,
    )
