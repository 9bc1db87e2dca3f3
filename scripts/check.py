from goldcross.jobs.runner import job
from goldcross.study.checks import write_stamp

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_stamp(spec, snakemake.input.labels, snakemake.output[0])
