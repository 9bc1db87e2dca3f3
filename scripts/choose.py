from goldcross.jobs import job
from goldcross.model.choose import write_part

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_part(spec, dict(snakemake.input.items()), snakemake.output[0])
