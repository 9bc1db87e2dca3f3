from goldcross.jobs import job, no_collecting

with no_collecting():
    from goldcross.labeling.prompts import write_classifier

with job(snakemake.log[0], snakemake.params.spec) as spec:
    write_classifier(spec, snakemake.input.weights, snakemake.output[0], threads=snakemake.threads)
