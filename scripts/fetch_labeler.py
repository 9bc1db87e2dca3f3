from goldcross.jobs import job
from goldcross.labeling.weights import fetch_labeler

with job(snakemake.log[0], snakemake.params.spec) as spec:
    fetch_labeler(spec["repo"], spec["revision"], snakemake.output[0])
