from pathlib import Path

from goldcross.jobs.runner import job
from goldcross.report.page import write_pages

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_pages(
        spec,
        labels=snakemake.input.labels,
        pixels=snakemake.input.pixels,
        tables=Path(snakemake.input.cells).parent,
        mistakes=snakemake.input.mistakes,
        figures=snakemake.input.figures,
        outputs=snakemake.output,
    )
