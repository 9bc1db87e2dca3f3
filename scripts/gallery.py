from goldcross.jobs.runner import job
from goldcross.report.gallery import write_gallery

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_gallery(spec, dict(snakemake.input.items()), snakemake.output[0])
