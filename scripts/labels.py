from goldcross.data.labels import write_labels
from goldcross.jobs import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_labels(spec, snakemake.output[0], **snakemake.input)
