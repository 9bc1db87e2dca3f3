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
        spec=planned_spec("download"),
    script:
        "../scripts/download.py"


rule fetch_labeler:
    """Fetch a labeler's weights, at its pinned revision."""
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
        spec=planned_spec("fetch_labeler"),
    script:
        "../scripts/fetch_labeler.py"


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
        spec=planned_spec("fetch_student"),
    script:
        "../scripts/fetch_student.py"


rule environment:
    """Have Snakemake create an environment, and check that it can run its stages."""
    output:
        f"{WORK}/environments/{{environment}}.txt",
    log:
        f"{LOGS}/environment/{{environment}}.log",
    localrule: True
    conda:
        "../envs/{environment}.yaml"
    params:
        asked=time.time(),  # An environment can break or move, so it is checked each time.
    script:
        "../scripts/environment.py"


rule prepare:
    """All that the study needs from the network."""
    input:
        all_fetches,
        expand(rules.environment.output, environment=ENVIRONMENTS),
