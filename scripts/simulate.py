from goldcross.jobs.runner import job
from goldcross.report.testbed import write_testbed

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_testbed(spec, dict(snakemake.output.items()))
