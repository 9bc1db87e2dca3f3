from goldcross.decision.replay import write_replay
from goldcross.jobs.runner import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_replay(spec, dict(snakemake.input.items()), snakemake.output[0])
