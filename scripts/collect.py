from goldcross.analysis.collect import collect
from goldcross.jobs.runner import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    collect(spec, snakemake.input.metrics, snakemake.input.labels, **snakemake.output)
