rule score_tile:
    """One method's scores for a batch of photos against a block of objects."""
    input:
        photos=RESULTS / "{dataset}/photos/{batch}.h5",
        poses=plan.each(RESULTS / "{dataset}/poses/{batch}.h5"),
        shapes=RESULTS / "{dataset}/shapes/{block}.h5",
        enrolments=RESULTS / "{dataset}/enrolments/{block}.h5",
        models=plan.each(RESULTS / "{dataset}/methods/{method}/models/{block}.h5"),
        job=plan.job("score_tile"),
    output:
        RESULTS / "{dataset}/methods/{method}/scores/{batch}-{block}.h5",
    log:
        LOGS / "{dataset}/methods/{method}/scores/{batch}-{block}.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    params:
        stage=plan.stage,
    shell:
        RUN_STAGE


rule rank_batch:
    """Each photo's best objects, with their lighting, highlight masks and residuals."""
    input:
        photos=RESULTS / "{dataset}/photos/{batch}.h5",
        poses=plan.each(RESULTS / "{dataset}/poses/{batch}.h5"),
        shapes=plan.each(RESULTS / "{dataset}/shapes/{block}.h5"),
        enrolments=plan.each(RESULTS / "{dataset}/enrolments/{block}.h5"),
        models=plan.each(RESULTS / "{dataset}/methods/{method}/models/{block}.h5"),
        scores=plan.each(
            RESULTS / "{dataset}/methods/{method}/scores/{batch}-{block}.h5"
        ),
        job=plan.job("rank_batch"),
    output:
        RESULTS / "{dataset}/methods/{method}/rankings/{batch}.h5",
    log:
        LOGS / "{dataset}/methods/{method}/rankings/{batch}.log",
    priority: 2  # finish a batch before starting another
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    params:
        stage=plan.stage,
    shell:
        RUN_STAGE
