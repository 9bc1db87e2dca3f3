from goldcross.jobs import job
from goldcross.model.card import write_card

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_card(spec, dict(snakemake.input.items()), snakemake.output[0])
