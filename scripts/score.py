from goldcross.core.zero_shot import write_scores
from goldcross.jobs.runner import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_scores(spec, snakemake.output[0], **snakemake.input)
