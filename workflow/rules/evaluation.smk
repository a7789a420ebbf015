rule evaluate_dataset:
    """Rankings beside the truth: the one rule that reads the queries' labels and true poses.

    It also writes detections.csv and bop/*.csv, for the datasets that have them.
    """
    input:
        photos=plan.each(RESULTS / "{dataset}/photos/{batch}.h5"),
        shapes=plan.each(RESULTS / "{dataset}/shapes/{block}.h5"),
        enrolments=plan.each(RESULTS / "{dataset}/enrolments/{block}.h5"),
        rankings=plan.each(RESULTS / "{dataset}/methods/{method}/rankings/{batch}.h5"),
        job=plan.job("evaluate_dataset"),
    output:
        RESULTS / "{dataset}/evaluation.h5",
        RESULTS / "{dataset}/predictions.csv",
        RESULTS / "{dataset}/problems.csv",
    log:
        LOGS / "{dataset}/evaluate_dataset.log",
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


rule write_tables:
    """Recognition rates per dataset, protocol and method."""
    input:
        evaluations=plan.each(RESULTS / "{dataset}/evaluation.h5"),
        job=plan.job("write_tables"),
    output:
        RESULTS / "recognition_rates.csv",
        RESULTS / "recognition_rates.md",
        RESULTS / "recognition_rates.tex",
        RESULTS / "comparison.tex",
        RESULTS / ".specrec/summary.json",
    log:
        LOGS / "write_tables.log",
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


rule prune_results:
    """Remove a dataset's superseded files, once its new ones are whole."""
    input:
        evaluation=RESULTS / "{dataset}/evaluation.h5",
        gallery=RESULTS / "{dataset}/.gallery",
        job=plan.job("prune_results"),
    output:
        RESULTS / "{dataset}/.pruned",
    log:
        LOGS / "{dataset}/prune_results.log",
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
