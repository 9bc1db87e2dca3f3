rule collect:
    """Gather the cells into one table, and refuse stale ones."""
    input:
        unpack(planned_inputs("collect")),
    output:
        cells=report(f"{TABLES}/cells.csv", category="Tables"),
        missing=f"{TABLES}/missing.csv",
        splits=f"{TABLES}/splits.csv",
    log:
        f"{REPORTS}/logs/collect.log",
    group:
        REPORTING
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10),
    params:
        spec=planned_spec("collect"),
    script:
        "../scripts/collect.py"


rule assess:
    """Score the labelers and their filters on the test split."""
    input:
        unpack(planned_inputs("assess")),
    output:
        labelers=f"{TABLES}/labelers.csv",
        filters=f"{TABLES}/filters.csv",
        confusion=f"{TABLES}/confusion.csv",
        mistakes=f"{REPORTS}/work/mistakes.csv",
    log:
        f"{REPORTS}/logs/assess.log",
    group:
        REPORTING
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10),
    params:
        spec=planned_spec("assess"),
    script:
        "../scripts/assess.py"


rule analyse:
    """Find the gains, crossovers, effects and costs of noise, with their intervals."""
    input:
        unpack(planned_inputs("analyse")),
        cells=rules.collect.output.cells,
        predictions=PREDICTIONS,
    output:
        gains=f"{TABLES}/gains.csv",
        crossover=report(f"{TABLES}/crossover.csv", category="Tables"),
        students=f"{TABLES}/students.csv",
        classes=f"{TABLES}/classes.csv",
        effects=f"{TABLES}/effects.csv",
        noise=f"{TABLES}/noise.csv",
        backtest=f"{TABLES}/backtest.csv",
        draws=f"{TABLES}/backtest-draws.csv",
        resamples=f"{REPORTS}/work/resamples.npz",
    log:
        f"{REPORTS}/logs/analyse.log",
    group:
        REPORTING
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(30),
    params:
        spec=planned_spec("analyse"),
    script:
        "../scripts/analyse.py"


rule compare:
    """Put the paper's figures beside the measured ones, and judge its claims."""
    input:
        unpack(planned_inputs("compare")),
        rules.assess.output,
        cells=rules.collect.output.cells,
        resamples=rules.analyse.output.resamples,
    output:
        expand(f"{TABLES}/{{table}}.csv", table=PAPER_CSVS),
    log:
        f"{REPORTS}/logs/compare.log",
    group:
        REPORTING
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10),
    params:
        spec=planned_spec("compare"),
    script:
        "../scripts/compare.py"
