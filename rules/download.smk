rule download:
    """Fetch a file of a built-in data set. Only the rules of this file use the network."""
    output:
        directory(f"{RESOURCES}/downloads/{{key}}"),
    log:
        f"{LOGS}/download/{{key}}.log",
    wildcard_constraints:
        key=r"\w+/\w+",
    conda:
        "../envs/data.yaml"
    resources:
        mem_mb=1000,
        runtime=720,
    params:
        spec=planned_spec("download"),
    script:
        "../scripts/download.py"


rule fetch_labeler:
    """Fetch a labeler's weights, at its pinned revision."""
    input:
        unpack(planned_inputs("fetch_labeler")),
    output:
        directory(f"{RESOURCES}/labelers/{{key}}"),
    log:
        f"{LOGS}/fetch_labeler/{{key}}.log",
    wildcard_constraints:
        key=r".+-[0-9a-f]{16}",
    conda:
        "../envs/labeling.yaml"
    resources:
        mem_mb=1000,
        runtime=60,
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
    conda:
        "../envs/training.yaml"
    resources:
        mem_mb=2000,
        runtime=30,
    params:
        spec=planned_spec("fetch_student"),
    script:
        "../scripts/fetch_student.py"
