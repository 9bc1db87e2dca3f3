rule embed_shard:
    """Embed a share of a large pool into the cache, from which `embed` then gathers it."""
    input:
        unpack(planned_inputs("embed")),
    output:
        temp(f"{RESOURCES}/embeddings/{{key}}.{{shard}}-of-{{shards}}"),
    log:
        f"{LOGS}/embed_shard/{{key}}.{{shard}}-of-{{shards}}.log",
    wildcard_constraints:
        shards=r"\d+",
    conda:
        "../envs/labeling.yaml"
    threads: embedding_threads("embed")
    resources:
        mem_mb=planned_memory("embed"),
        runtime=planned_minutes("embed"),
        gpu=lambda wildcards: int(machine().gpu),
        gpu_mb=planned_gpu_memory("embed"),
    params:
        embed_shard=shard_spec,
    script:
        "../scripts/stage.py"


rule embed:
    """Embed each image with a labeler's model, or with an encoder."""
    input:
        unpack(planned_inputs("embed")),
        shards=shard_files,
    output:
        f"{RESOURCES}/embeddings/{{key}}.npz",
    log:
        f"{LOGS}/embed/{{key}}.log",
    conda:
        "../envs/labeling.yaml"
    threads: embedding_threads("embed")
    resources:
        mem_mb=planned_memory("embed"),
        runtime=planned_minutes("embed"),
        gpu=lambda wildcards: int(machine().gpu),
        gpu_mb=planned_gpu_memory("embed"),
    params:
        embed=planned_spec("embed"),
    script:
        "../scripts/stage.py"


rule read_embeddings:
    """Match embeddings that were computed elsewhere to the images."""
    input:
        unpack(planned_inputs("read_embeddings")),
    output:
        f"{WORK}/read_embeddings/{{key}}.npz",
    log:
        f"{LOGS}/read_embeddings/{{key}}.log",
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(10),
    params:
        read_embeddings=planned_spec("read_embeddings"),
    script:
        "../scripts/stage.py"


rule try_encoder:
    """Try an encoder on one batch, before any long job starts."""
    input:
        unpack(planned_inputs("try_encoder")),
    output:
        f"{RESOURCES}/encoders/{{key}}.txt",
    log:
        f"{LOGS}/try_encoder/{{key}}.log",
    conda:
        "../envs/labeling.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(10),
    params:
        try_encoder=planned_spec("try_encoder"),
    script:
        "../scripts/stage.py"


rule encoder_onnx:
    """Export an encoder to ONNX, once for all studies."""
    input:
        unpack(planned_inputs("encoder_onnx")),
    output:
        f"{RESOURCES}/encoders/{{key}}.onnx",
    log:
        f"{LOGS}/encoder_onnx/{{key}}.log",
    conda:
        "../envs/labeling.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(20),
    params:
        encoder_onnx=planned_spec("encoder_onnx"),
    script:
        "../scripts/stage.py"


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
        prompts=planned_spec("prompts"),
    script:
        "../scripts/stage.py"


rule score:
    """Score the images from their embeddings, or read a score file."""
    input:
        unpack(planned_inputs("score")),
    output:
        f"{WORK}/score/{{key}}.npz",
    log:
        f"{LOGS}/score/{{key}}.log",
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=memory(3000),
        runtime=minutes(10),
    params:
        score=planned_spec("score"),
    script:
        "../scripts/stage.py"


rule graded:
    """Fit a graded labeler for each seed, and score the images with it."""
    input:
        unpack(planned_inputs("graded")),
    output:
        f"{WORK}/graded/{{key}}.npz",
    log:
        f"{LOGS}/graded/{{key}}.log",
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(20),
    params:
        graded=planned_spec("graded"),
    script:
        "../scripts/stage.py"


rule weak_labels:
    """Cut scores into weak labels, and mark those that the confidence filter keeps."""
    input:
        unpack(planned_inputs("weak_labels")),
    output:
        f"{WORK}/weak_labels/{{key}}.npz",
    log:
        f"{LOGS}/weak_labels/{{key}}.log",
    localrule: True
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10),
    params:
        weak_labels=planned_spec("weak_labels"),
    script:
        "../scripts/stage.py"


rule control:
    """Label the same weak images for a noise control."""
    input:
        unpack(planned_inputs("control")),
    output:
        f"{WORK}/control/{{key}}.npz",
    log:
        f"{LOGS}/control/{{key}}.log",
    localrule: True
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10),
    params:
        control=planned_spec("control"),
    script:
        "../scripts/stage.py"
