from goldcross.jobs import job, no_collecting

with no_collecting():
    from goldcross.training.features import write_features

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_features(
        spec,
        snakemake.output[0],
        pixels=snakemake.input.pixels,
        weights=snakemake.input.get("weights"),
        threads=snakemake.threads,
        gpu_mb=snakemake.resources.gpu and snakemake.resources.gpu_mb,
    )
