"""Every rule runs this script. The rule's parameter says which stage to run."""

from goldcross.jobs.runner import run_job

run_job(snakemake)
