from pathlib import Path

from goldcross.jobs.answers import new_answer
from goldcross.jobs.runner import job
from goldcross.report.audit import write_audit

with job(snakemake.log[0], snakemake.params.spec) as spec:
    inputs, results = dict(snakemake.input.items()), Path(snakemake.params.results)
    with new_answer(results, snakemake.output[0], snakemake.params.spec) as folder:
        write_audit(spec, inputs, folder, results)
