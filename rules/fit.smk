rule fit:
    input:
        goal_files("fit_export"),


rule fit_examples:
    """Decode the few images on which the head's export is checked."""
    input:
        unpack(planned_inputs("fit_examples")),
    output:
        f"{WORK}/fit_examples/{{key}}.npz",
    log:
        f"{LOGS}/fit_examples/{{key}}.log",
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(60),
    params:
        fit_examples=planned_spec("fit_examples"),
    script:
        "../scripts/stage.py"


rule fit_teach:
    """Fit the head for one part of a student's fit, and label its weak images."""
    input:
        unpack(planned_inputs("fit_teach")),
    output:
        f"{WORK}/fit_teach/{{key}}.npz",
    log:
        f"{LOGS}/fit_teach/{{key}}.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=planned_memory("fit_teach"),
        runtime=minutes(30),
    params:
        fit_teach=planned_spec("fit_teach"),
    script:
        "../scripts/stage.py"


rule fit_choose:
    """Pick among the study's methods for one part of a student's fit, and label its weak images."""
    input:
        unpack(planned_inputs("fit_choose")),
    output:
        f"{WORK}/fit_choose/{{key}}.npz",
    log:
        f"{LOGS}/fit_choose/{{key}}.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(30),
    params:
        fit_choose=planned_spec("fit_choose"),
    script:
        "../scripts/stage.py"


rule fit_train:
    """Train the student of one part: an outer fold, or the model itself."""
    input:
        unpack(planned_inputs("fit_train")),
    output:
        directory(f"{WORK}/fit_train/{{key}}"),
    log:
        f"{LOGS}/fit_train/{{key}}.log",
    conda:
        "../envs/training.yaml"
    threads: lambda wildcards: machine("fit_train").cell_threads
    resources:
        mem_mb=planned_memory("fit_train"),
        runtime=planned_minutes("fit_train"),
        gpu=lambda wildcards: int(machine().gpu),
        gpu_mb=planned_gpu_memory("fit_train"),
    params:
        fit_train=planned_spec("fit_train"),
    script:
        "../scripts/stage.py"


rule fit_card:
    """Score the model, choose its thresholds, and write its card."""
    input:
        unpack(planned_inputs("fit_card")),
    output:
        directory(f"{WORK}/fit_card/{{key}}"),
    log:
        f"{LOGS}/fit_card/{{key}}.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10),
    params:
        fit_card=planned_spec("fit_card"),
    script:
        "../scripts/stage.py"


rule fit_export:
    """Export the models, and check that ONNX agrees with the head or the student."""
    input:
        unpack(answer_inputs("fit_export")),
    output:
        receipt("fit_export"),
    log:
        f"{LOGS}/fit_export.log",
    conda:
        "../envs/training.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(20),
    params:
        fit_export=planned_spec("fit_export"),
    script:
        "../scripts/stage.py"


rule model_files:
    """Name the files that `fit_export` puts in place."""
    input:
        receipt("fit_export"),
    output:
        models=directory(f"{RESULTS}/model"),
        answer=f"{RESULTS}/fit.txt",
