from goldcross.jobs import job
from goldcross.report.decision import write_decision

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_decision(spec, dict(snakemake.input.items()), dict(snakemake.output.items()))
