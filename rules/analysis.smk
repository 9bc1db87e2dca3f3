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
        collect=planned_spec("collect"),
    script:
        "../scripts/stage.py"


rule assess_labelers:
    """Score the labelers and their filters on the test split."""
    input:
        unpack(planned_inputs("assess_labelers")),
    output:
        labelers=f"{TABLES}/labelers.csv",
        filters=f"{TABLES}/filters.csv",
        confusion=f"{TABLES}/confusion.csv",
        mistakes=f"{REPORTS}/work/mistakes.csv",
        draws=f"{REPORTS}/work/labeler-draws.npz",
    log:
        f"{REPORTS}/logs/assess_labelers.log",
    group:
        REPORTING
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(2000),
        runtime=minutes(10),
    params:
        assess_labelers=planned_spec("assess_labelers"),
    script:
        "../scripts/stage.py"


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
        mem_mb=memory_with_resamples(4000),
        runtime=minutes(30),
    params:
        analyse=planned_spec("analyse"),
    script:
        "../scripts/stage.py"


rule compare:
    """Put the paper's figures beside the measured ones, and test its claims."""
    input:
        unpack(planned_inputs("compare")),
        labelers=rules.assess_labelers.output.labelers,
        filters=rules.assess_labelers.output.filters,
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
        mem_mb=memory_with_resamples(2000),
        runtime=minutes(10),
    params:
        compare=planned_spec("compare"),
    script:
        "../scripts/stage.py"


rule law:
    """Test whether the labeler's quality predicts the crossover."""
    input:
        unpack(planned_inputs("law")),
        labelers=rules.assess_labelers.output.labelers,
        draws=rules.assess_labelers.output.draws,
        cells=rules.collect.output.cells,
        resamples=rules.analyse.output.resamples,
    output:
        expand(f"{TABLES}/{{table}}.csv", table=LAW_TABLES),
    log:
        f"{REPORTS}/logs/law.log",
    group:
        REPORTING
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory_with_resamples(2000),
        runtime=minutes(30),
    params:
        law=planned_spec("law"),
    script:
        "../scripts/stage.py"


rule backtest:
    """Replay the decision on the draws of one arm, for the back-test."""
    input:
        unpack(planned_inputs("backtest")),
    output:
        f"{WORK}/backtest/{{key}}.csv",
    log:
        f"{LOGS}/backtest/{{key}}.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(120),
    params:
        backtest=planned_spec("backtest"),
    script:
        "../scripts/stage.py"


rule search_start:
    """Say where a search of one curve of gains should start."""
    input:
        unpack(planned_inputs("search_start")),
    output:
        f"{WORK}/search_start/{{key}}.npz",
    log:
        f"{LOGS}/search_start/{{key}}.log",
    conda:
        "../envs/analysis.yaml"
    resources:
        mem_mb=memory(4000),
        runtime=minutes(30),
    params:
        search_start=planned_spec("search_start"),
    script:
        "../scripts/stage.py"
