from goldcross.jobs.runner import job
from goldcross.labeling.labeler import write_weak_labels

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_weak_labels(spec, output=snakemake.output[0], **snakemake.input)
