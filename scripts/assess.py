from goldcross.analysis.labelers import assess_labelers
from goldcross.jobs.runner import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    assess_labelers(
        spec,
        snakemake.input.labels,
        snakemake.input.get("scores", []),
        dict(snakemake.output.items()),
    )
