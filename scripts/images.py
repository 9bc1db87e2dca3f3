from goldcross.data.index import write_index
from goldcross.jobs import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_index(snakemake.input.source, snakemake.output[0], expected=spec["content"])
