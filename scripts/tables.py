from goldcross.jobs.runner import job
from goldcross.report.tables import write_tables

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_tables(spec, snakemake.output)
