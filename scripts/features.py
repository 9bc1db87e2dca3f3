from goldcross.base.process import no_collecting
from goldcross.jobs.runner import job

with no_collecting():
    from goldcross.encoders.features import write_features

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_features(
        spec,
        snakemake.output[0],
        pixels=snakemake.input.pixels,
        weights=snakemake.input.get("weights"),
        threads=snakemake.threads,
        gpu_mb=snakemake.resources.gpu and snakemake.resources.gpu_mb,
    )
