from goldcross.base.process import no_collecting
from goldcross.jobs.runner import job

with no_collecting():
    from goldcross.encoders.prompts import write_classifier

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_classifier(spec, snakemake.input.weights, snakemake.output[0], threads=snakemake.threads)
