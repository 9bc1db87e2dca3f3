from goldcross.jobs import job
from goldcross.labeling.embed import write_embeddings

with job(snakemake.log[0], snakemake.params.spec):
    write_embeddings(
        snakemake.input.weights,
        snakemake.input.source,
        snakemake.input.labels,
        snakemake.output[0],
        threads=snakemake.threads,
    )
