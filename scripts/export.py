from pathlib import Path

from goldcross.jobs.answers import new_answer
from goldcross.jobs.runner import job
from goldcross.training.export import export_models

with job(snakemake.log[0], snakemake.params.spec) as spec:
    inputs, results = dict(snakemake.input.items()), Path(snakemake.params.results)
    with new_answer(results, snakemake.output[0], snakemake.params.spec) as folder:
        export_models(spec, inputs, folder / "model", folder / "fit.txt")
