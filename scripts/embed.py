from goldcross.base.process import no_collecting
from goldcross.data.sources import Source
from goldcross.jobs.runner import job

with no_collecting():
    from goldcross.encoders.embed import write_embeddings

with job(snakemake.log[0], snakemake.params.spec) as spec:
    source = Source(snakemake.input.source, snakemake.config["resources"], spec["layout"])
    write_embeddings(
        snakemake.input.weights,
        source,
        snakemake.input.labels,
        snakemake.output[0],
        threads=snakemake.threads,
        gpu_mb=snakemake.resources.gpu and snakemake.resources.gpu_mb,
        checkpoint_minutes=float(snakemake.config["checkpoint_minutes"]),
    )
