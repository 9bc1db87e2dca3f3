from goldcross.data.builtin import BUILTINS
from goldcross.jobs import job

with job(snakemake.log[0], snakemake.params.spec) as spec:
    BUILTINS[spec["builtin"]].download(snakemake.output[0])
