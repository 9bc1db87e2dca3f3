from goldcross.jobs import job
from goldcross.labeling.scores import write_scores

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_scores(spec, snakemake.output[0], **snakemake.input)
