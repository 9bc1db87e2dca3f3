from goldcross.base.process import no_collecting
from goldcross.jobs.runner import job

with no_collecting():
    from goldcross.base.gpu_check import check_gpu

with job(snakemake.log[0], snakemake.params.spec) as spec:
    check_gpu(snakemake.output[0], **spec)
