from goldcross.analysis.study import analyse_study
from goldcross.jobs.runner import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    inputs, outputs = snakemake.input, dict(snakemake.output.items())
    analyse_study(spec, inputs.cells, inputs.labels, outputs, inputs.get("replays", []))
