from goldcross.jobs import job
from goldcross.search.scout import write_scouting

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_scouting(spec, dict(snakemake.input.items()), snakemake.output[0])
