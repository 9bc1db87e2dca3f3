from goldcross.data.builtin.fetch import fetch_file
from goldcross.jobs.runner import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    fetch_file(spec["builtin"], spec["file"], snakemake.output[0])
