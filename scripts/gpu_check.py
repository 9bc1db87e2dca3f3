from goldcross.jobs import job, no_collecting

with no_collecting():
    from goldcross.gpu_check import check_gpu

with job(snakemake.log[0], snakemake.params.spec) as spec:
    check_gpu(snakemake.output[0], **spec)
