from goldcross.data.index import write_index
from goldcross.data.sources import Source
from goldcross.jobs.runner import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    source = Source(snakemake.input.source, snakemake.config["resources"], spec["layout"])
    write_index(source, snakemake.output[0], expected=spec["content"])
