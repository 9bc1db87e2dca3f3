rule images:
    """List the images, with a hash of each."""
    input:
        unpack(planned_inputs("images")),
    output:
        f"{RESOURCES}/images/{{key}}.json",
    log:
        f"{LOGS}/images/{{key}}.log",
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(240),
    params:
        images=planned_spec("images"),
    script:
        "../scripts/stage.py"


rule labels:
    """Join images, gold labels and groups, and split them."""
    input:
        unpack(planned_inputs("labels")),
    output:
        f"{WORK}/labels/{{key}}.npz",
    log:
        f"{LOGS}/labels/{{key}}.log",
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(60),
    params:
        labels=planned_spec("labels"),
    script:
        "../scripts/stage.py"


rule check:
    """Check that the data can carry the study, before any costly step."""
    input:
        unpack(planned_inputs("check")),
    output:
        f"{WORK}/check/{{key}}.txt",
    log:
        f"{LOGS}/check/{{key}}.log",
    localrule: True
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10),
    params:
        check=planned_spec("check"),
    script:
        "../scripts/stage.py"


rule pixels:
    """Decode the images once. It goes first, since it finds the damaged ones quickly."""
    input:
        unpack(planned_inputs("pixels")),
    output:
        f"{RESOURCES}/pixels/{{key}}.npy",
    log:
        f"{LOGS}/pixels/{{key}}.log",
    priority: 1
    conda:
        "../envs/data.yaml"
    threads: lambda wildcards: machine().cores
    resources:
        mem_mb=memory(2000),
        runtime=minutes(480),
    params:
        pixels=planned_spec("pixels"),
    script:
        "../scripts/stage.py"


rule look_alikes:
    """Join images into groups where the embeddings show near-twins."""
    input:
        unpack(planned_inputs("look_alikes")),
    output:
        f"{WORK}/look_alikes/{{key}}.npz",
    log:
        f"{LOGS}/look_alikes/{{key}}.log",
    retries: 0  # Where it stops the run, a retry would only stop it again.
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(30),
    params:
        look_alikes=planned_spec("look_alikes"),
    script:
        "../scripts/stage.py"
