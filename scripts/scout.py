from goldcross.decision.search_start import write_scouting
from goldcross.jobs.runner import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_scouting(spec, dict(snakemake.input.items()), snakemake.output[0])
