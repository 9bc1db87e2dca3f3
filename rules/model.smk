rule choose:
    """Pick the method for one part of a fit, and label its weak images."""
    input:
        unpack(planned_inputs("choose")),
    output:
        f"{WORK}/parts/{{key}}.npz",
    log:
        f"{LOGS}/choose/{{key}}.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(30),
    params:
        spec=planned_spec("choose"),
    script:
        "../scripts/choose.py"


rule learn:
    """Train the student of one part: an outer fold, or the model itself."""
    input:
        unpack(planned_inputs("learn")),
    output:
        directory(f"{WORK}/learnt/{{key}}"),
    log:
        f"{LOGS}/learn/{{key}}.log",
    conda:
        "../envs/training.yaml"
    threads: lambda wildcards: machine("learn").cell_threads
    resources:
        mem_mb=planned_memory("learn"),
        runtime=planned_minutes("learn"),
        gpu=lambda wildcards: int(machine().gpu),
        gpu_mb=planned_gpu_memory("learn"),
    params:
        spec=planned_spec("learn"),
    script:
        "../scripts/learn.py"


rule card:
    """Score and calibrate the model, and write its card."""
    input:
        unpack(planned_inputs("card")),
    output:
        f"{WORK}/cards/{{key}}.json",
    log:
        f"{LOGS}/card/{{key}}.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10),
    params:
        spec=planned_spec("card"),
    script:
        "../scripts/card.py"


rule export:
    """Export the models, and check that ONNX agrees with PyTorch."""
    input:
        unpack(answer_inputs("export")),
    output:
        RECEIPTS["export"],
    log:
        f"{LOGS}/export.log",
    conda:
        "../envs/training.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(20),
    params:
        spec=planned_spec("export"),
        results=results_of_receipt,
    script:
        "../scripts/export.py"


rule model_files:
    """Name the files that `export` puts in place."""
    input:
        RECEIPTS["export"],
    output:
        models=directory(f"{RESULTS}/model"),
        answer=f"{RESULTS}/fit.txt",
