from goldcross.analysis.study import analyse_study
from goldcross.jobs import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    analyse_study(
        spec, snakemake.input.cells, snakemake.input.labels, dict(snakemake.output.items())
    )
