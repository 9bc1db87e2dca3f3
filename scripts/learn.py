from pathlib import Path

from goldcross.base.process import no_collecting
from goldcross.jobs.runner import job

with no_collecting():
    from goldcross.training.fit import learn_part

with job(snakemake.log[0], snakemake.params.spec) as spec:
    learn_part(
        spec,
        dict(snakemake.input.items()),
        snakemake.output[0],
        first_stages=Path(snakemake.config["resources"], "stages").expanduser(),
        threads=snakemake.threads,
        gpu_mb=snakemake.resources.gpu and snakemake.resources.gpu_mb,
        cuda=snakemake.config["cuda"],
        checkpoint_minutes=float(snakemake.config["checkpoint_minutes"]),
    )
