rule images:
    """List the images, with a hash of each."""
    input:
        unpack(planned_inputs("images")),
    output:
        f"{RESOURCES}/images/{{key}}.json",
    log:
        f"{LOGS}/images/{{key}}.log",
    params:
        spec=planned_spec("images"),
    resources:
        mem_mb=2000,
        runtime=60,
    conda:
        "../envs/data.yaml"
    script:
        "../scripts/images.py"


rule labels:
    """Join images, gold labels and groups, and split them."""
    input:
        unpack(planned_inputs("labels")),
    output:
        f"{WORK}/labels/{{key}}.npz",
    log:
        f"{LOGS}/labels/{{key}}.log",
    params:
        spec=planned_spec("labels"),
    resources:
        mem_mb=2000,
        runtime=10,
    conda:
        "../envs/data.yaml"
    script:
        "../scripts/labels.py"


rule check:
    """Check that the data can carry the study, before any costly step."""
    input:
        unpack(planned_inputs("check")),
    output:
        f"{WORK}/checked/{{key}}.txt",
    log:
        f"{LOGS}/check/{{key}}.log",
    params:
        spec=planned_spec("check"),
    resources:
        mem_mb=2000,
        runtime=10,
    conda:
        "../envs/data.yaml"
    script:
        "../scripts/check.py"


rule pixels:
    """Decode the images once. It goes first, since it finds the damaged ones quickly."""
    input:
        unpack(planned_inputs("pixels")),
    output:
        f"{RESOURCES}/pixels/{{key}}.npy",
    log:
        f"{LOGS}/pixels/{{key}}.log",
    params:
        spec=planned_spec("pixels"),
    threads: all_cores()
    priority: 1
    resources:
        mem_mb=2000,
        runtime=120,
    conda:
        "../envs/data.yaml"
    script:
        "../scripts/pixels.py"
