from goldcross.audit.findings import write_findings
from goldcross.jobs.runner import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_findings(spec, dict(snakemake.input.items()), snakemake.output[0])
