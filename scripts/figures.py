from pathlib import Path

from goldcross.jobs.runner import job
from goldcross.report.figures import write_figures

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_figures(spec, Path(snakemake.input.cells).parent, snakemake.output[0])
