from goldcross.environments import check_environment
from goldcross.jobs import job

with job(snakemake.log[0], "{}"):
    check_environment(snakemake.wildcards.environment, snakemake.output[0])
