rule reproduce_2003:
    """Table 1, the glass experiment and figures 2 to 5."""
    input:
        evaluations=expand(
            RESULTS / "paper/datasets/{role}/evaluation.h5",
            role=["pottery", "glassware"],
        ),
        galleries=expand(
            RESULTS / "paper/datasets/{role}/.gallery", role=["pottery", "glassware"]
        ),
        pottery_photos=plan.each(
            RESULTS / "{dataset}/photos/{batch}.h5", dataset="paper/datasets/pottery"
        ),
        glassware_photos=plan.each(
            RESULTS / "{dataset}/photos/{batch}.h5", dataset="paper/datasets/glassware"
        ),
        job=plan.job("reproduce_2003", dataset="paper"),
    output:
        [RESULTS / "paper" / name for name in OUTPUTS_2003],
    log:
        LOGS / "paper/reproduce_2003.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    params:
        stage=plan.stage,
    shell:
        RUN_STAGE


rule reproduce_2005:
    """The poster's experiments."""
    input:
        evaluations=expand(
            RESULTS / "paper/datasets/{role}/evaluation.h5", role=["ball", "shaker"]
        ),
        galleries=expand(
            RESULTS / "paper/datasets/{role}/.gallery", role=["ball", "shaker"]
        ),
        ball_photos=plan.each(
            RESULTS / "{dataset}/photos/{batch}.h5", dataset="paper/datasets/ball"
        ),
        shaker_photos=plan.each(
            RESULTS / "{dataset}/photos/{batch}.h5", dataset="paper/datasets/shaker"
        ),
        job=plan.job("reproduce_2005", dataset="paper"),
    output:
        [RESULTS / "paper" / name for name in OUTPUTS_2005],
    log:
        LOGS / "paper/reproduce_2005.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    params:
        stage=plan.stage,
    shell:
        RUN_STAGE
