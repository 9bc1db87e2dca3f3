from goldcross.jobs import job, no_collecting

with no_collecting():
    from goldcross.model.trial import try_student

with job(snakemake.log[0], snakemake.params.spec) as spec:
    try_student(spec, snakemake.input.get("weights"), snakemake.output[0])
