from goldcross.encoders.weights import fetch_labeler
from goldcross.jobs.runner import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    fetch_labeler(spec["repo"], spec["revision"], snakemake.output[0])
