from goldcross.jobs.runner import job
from goldcross.training.weights import fetch_student

with job(snakemake.log[0], snakemake.params.spec) as spec:
    fetch_student(spec["student"], spec["revision"], snakemake.output[0])
