from goldcross.stages.environment import LATE_IMPORTS


rule download:
    """Fetch a file of a built-in data set. Only the rules of this file use the network."""
    input:
        unpack(planned_inputs("download")),
    output:
        # The file itself is no output, or Snakemake would delete it to redo the job.
        f"{RESOURCES}/downloads/{{key}}/.verified",
    log:
        f"{LOGS}/download/{{key}}.log",
    wildcard_constraints:
        key=r"\w+/\w+",
    localrule: True
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=memory(1000),
        runtime=minutes(720),
    params:
        download=planned_spec("download"),
    script:
        "../scripts/stage.py"


rule fetch_labeler:
    """Fetch a labeler's or an encoder's weights, at their pinned revision."""
    input:
        unpack(labeler_inputs),
    output:
        directory(f"{RESOURCES}/labelers/{{key}}"),
    log:
        f"{LOGS}/fetch_labeler/{{key}}.log",
    wildcard_constraints:
        key=r".+-[0-9a-f]{16}",
    localrule: True
    conda:
        "../envs/labeling.yaml"
    resources:
        mem_mb=memory(1000),
        runtime=minutes(60),
    params:
        fetch_labeler=planned_spec("fetch_labeler"),
    script:
        "../scripts/stage.py"


rule fetch_student:
    """Fetch a student's pretrained weights."""
    output:
        directory(f"{RESOURCES}/students/{{key}}"),
    log:
        f"{LOGS}/fetch_student/{{key}}.log",
    localrule: True
    conda:
        "../envs/training.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(30),
    params:
        fetch_student=planned_spec("fetch_student"),
    script:
        "../scripts/stage.py"


rule environment:
    """Have Snakemake create an environment, and check that it can run its stages."""
    output:
        f"{WORK}/environment/{{environment}}.txt",
    log:
        f"{LOGS}/environment/{{environment}}.log",
    localrule: True
    conda:
        "../envs/{environment}.yaml"
    params:
        environment=environment_spec,
    script:
        "../scripts/stage.py"


rule prepare:
    """All that the study needs from the network."""
    input:
        all_fetches,
        expand(rules.environment.output, environment=LATE_IMPORTS),
