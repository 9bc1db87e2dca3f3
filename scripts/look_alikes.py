from goldcross.data.look_alikes import write_look_alikes
from goldcross.jobs.runner import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_look_alikes(spec, snakemake.input.labels, snakemake.input.vectors, snakemake.output[0])
