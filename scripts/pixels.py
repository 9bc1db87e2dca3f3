from goldcross.data.pixels import write_pixels
from goldcross.jobs import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_pixels(
        snakemake.input.source,
        snakemake.input.labels,
        snakemake.output[0],
        size=spec["size"],
        workers=snakemake.threads,
    )
