from goldcross.jobs import job
from goldcross.model.export import export_models

with job(snakemake.log[0], snakemake.params.spec) as spec:
    export_models(spec, dict(snakemake.input.items()), *snakemake.output)
