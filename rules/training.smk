rule train:
    """Train and score one cell."""
    input:
        unpack(planned_inputs("train")),
    output:
        metrics=f"{RESULTS}/cells/{{key}}/metrics.json",
        predictions=f"{RESULTS}/cells/{{key}}/predictions.npz",
    log:
        f"{RESULTS}/cells/{{key}}/train.log",
    wildcard_constraints:
        key=cell_keys(f"(?!{FROZEN_KEY})"),
    priority: longest_first
    group:
        cell_group
    conda:
        "../envs/training.yaml"
    threads: cell_threads
    resources:
        mem_mb=for_its_job(planned_memory("train")),
        runtime=planned_minutes("train"),
        gpu=lambda wildcards: int(machine().gpu),
        gpu_mb=for_its_job(planned_gpu_memory("train")),
        cells=1,
    params:
        train=planned_spec("train"),
    script:
        "../scripts/stage.py"


rule try_student:
    """Try a student that is not in the catalog on one batch, before any long work."""
    input:
        unpack(planned_inputs("try_student")),
    output:
        f"{RESOURCES}/trials/{{key}}.txt",
    log:
        f"{LOGS}/try_student/{{key}}.log",
    conda:
        "../envs/training.yaml"
    resources:
        mem_mb=memory(6000),
        runtime=minutes(20),
    params:
        try_student=planned_spec("try_student"),
    script:
        "../scripts/stage.py"


rule features:
    """Take the student's frozen features of each image, for linear heads."""
    input:
        unpack(planned_inputs("features")),
    output:
        f"{RESOURCES}/features/{{key}}.npz",
    log:
        f"{LOGS}/features/{{key}}.log",
    conda:
        "../envs/training.yaml"
    threads: embedding_threads("features")
    resources:
        mem_mb=planned_memory("features"),
        runtime=planned_minutes("features"),
        gpu=lambda wildcards: int(machine().gpu),
        gpu_mb=planned_gpu_memory("features"),
    params:
        features=planned_spec("features"),
    script:
        "../scripts/stage.py"


rule gpu_check:
    """Stop the run if torch cannot compute on the GPU."""
    output:
        temp(f"{WORK}/gpu_check.txt"),  # Drivers and nodes change, so each run checks again.
    log:
        f"{LOGS}/gpu_check.log",
    conda:
        "../envs/training.yaml"
    resources:
        mem_mb=memory(3000),
        runtime=minutes(10),
        gpu=lambda wildcards: int(machine().gpu),
    params:
        gpu_check=lambda wildcards: gpu_check_spec(),
    script:
        "../scripts/stage.py"
