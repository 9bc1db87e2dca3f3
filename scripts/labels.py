from goldcross.data.intake import write_labels
from goldcross.data.sources import Source
from goldcross.jobs.runner import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    source = Source(snakemake.input.source, snakemake.config["resources"], spec["layout"])
    tables = snakemake.input.get("table"), snakemake.input.get("more_tables", [])
    write_labels(spec, snakemake.output[0], source, snakemake.input.images, *tables)
