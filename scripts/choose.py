from goldcross.decision.fit_parts import write_part
from goldcross.jobs.runner import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_part(spec, dict(snakemake.input.items()), snakemake.output[0])
