from goldcross.decision.advice import write_advice
from goldcross.jobs.runner import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_advice(spec, dict(snakemake.input.items()), snakemake.output[0])
