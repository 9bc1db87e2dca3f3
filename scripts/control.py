from goldcross.jobs.runner import job
from goldcross.labeling.controls import write_control

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_control(
        spec, snakemake.output[0], labels=snakemake.input.labels, weak=snakemake.input.get("weak")
    )
