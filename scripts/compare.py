from pathlib import Path

from goldcross.jobs.runner import job
from goldcross.paper.compare import compare_with_paper

with job(snakemake.log[0], snakemake.params.spec) as spec:
    compare_with_paper(spec, Path(snakemake.input.cells).parent, snakemake.input.resamples)
