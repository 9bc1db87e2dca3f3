from goldcross.base.process import no_collecting
from goldcross.jobs.runner import job

with no_collecting():
    from goldcross.training.trial import try_student

with job(snakemake.log[0], snakemake.params.spec) as spec:
    try_student(spec, snakemake.input.get("weights"), snakemake.output[0])
