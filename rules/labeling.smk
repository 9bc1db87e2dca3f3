rule embed:
    """Embed each image with the labeler's model."""
    input:
        unpack(planned_inputs("embed")),
    output:
        f"{RESOURCES}/embeddings/{{key}}.npz",
    log:
        f"{LOGS}/embed/{{key}}.log",
    conda:
        "../envs/labeling.yaml"
    threads: lambda wildcards: machine().cores
    resources:
        mem_mb=planned_memory("embed"),
        runtime=planned_minutes("embed"),
        gpu=lambda wildcards: int(machine().gpu),
        gpu_mb=planned_gpu_memory("embed"),
    params:
        spec=planned_spec("embed"),
    script:
        "../scripts/embed.py"


rule prompts:
    """Embed the prompts, as a zero-shot classifier."""
    input:
        unpack(planned_inputs("prompts")),
    output:
        f"{RESOURCES}/prompts/{{key}}.npz",
    log:
        f"{LOGS}/prompts/{{key}}.log",
    conda:
        "../envs/labeling.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(10),
    params:
        spec=planned_spec("prompts"),
    script:
        "../scripts/prompts.py"


rule score:
    """Score the images from their embeddings, or read a score file."""
    input:
        unpack(planned_inputs("score")),
    output:
        f"{WORK}/scores/{{key}}.npz",
    log:
        f"{LOGS}/score/{{key}}.log",
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=memory(3000),
        runtime=minutes(10),
    params:
        spec=planned_spec("score"),
    script:
        "../scripts/score.py"


rule filter:
    """Cut scores into weak labels, and mark those that the confidence filter keeps."""
    input:
        unpack(planned_inputs("filter")),
    output:
        f"{WORK}/weak/{{key}}.npz",
    log:
        f"{LOGS}/filter/{{key}}.log",
    localrule: True
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10),
    params:
        spec=planned_spec("filter"),
    script:
        "../scripts/filter.py"


rule control:
    """Label the same weak images for a noise control."""
    input:
        unpack(planned_inputs("control")),
    output:
        f"{WORK}/controls/{{key}}.npz",
    log:
        f"{LOGS}/control/{{key}}.log",
    localrule: True
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10),
    params:
        spec=planned_spec("control"),
    script:
        "../scripts/control.py"
