from goldcross.jobs import job
from goldcross.labeling.weak import write_weak_labels

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_weak_labels(spec, snakemake.input.labels, snakemake.input.scores, snakemake.output[0])
