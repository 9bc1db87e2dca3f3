from goldcross.jobs import job
from goldcross.report.tables import write_tables

with job(snakemake.log[0], snakemake.params.spec):
    write_tables(snakemake.output)
