from goldcross.jobs import job
from goldcross.report.audit import write_audit

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_audit(spec, dict(snakemake.input.items()), dict(snakemake.output.items()))
