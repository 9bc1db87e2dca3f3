from goldcross.jobs.runner import job
from goldcross.stages.environment import check_environment

with job(snakemake.log[0], "{}"):
    check_environment(snakemake.wildcards.environment, snakemake.output[0])
