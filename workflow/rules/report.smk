rule report_dataset:
    """A dataset's figures, and its part of the report with the evidence."""
    input:
        evaluation=RESULTS / "{dataset}/evaluation.h5",
        gallery=RESULTS / "{dataset}/.gallery",
        photos=plan.each(RESULTS / "{dataset}/photos/{batch}.h5"),
        regions=plan.each(RESULTS / "{dataset}/regions/{batch}.h5"),
        poses=plan.each(RESULTS / "{dataset}/poses/{batch}.h5"),
        rankings=plan.each(RESULTS / "{dataset}/methods/{method}/rankings/{batch}.h5"),
        shapes=plan.each(RESULTS / "{dataset}/shapes/{block}.h5"),
        job=plan.job("report_dataset"),
    output:
        RESULTS / "{dataset}/.report.json",
        RESULTS / "{dataset}/figures/rates.pdf",
        RESULTS / "{dataset}/figures/rank_curves.pdf",
        RESULTS / "{dataset}/figures/precision_coverage.pdf",
        RESULTS / "{dataset}/figures/confusions.pdf",
        RESULTS / "{dataset}/figures/object_rates.pdf",
        RESULTS / "{dataset}/figures/sweeps.pdf",
        RESULTS / "{dataset}/figures/evidence.pdf",
    log:
        LOGS / "{dataset}/report_dataset.log",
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


rule write_report:
    """One page for the whole run."""
    input:
        sections=plan.each(RESULTS / "{dataset}/.report.json"),
        tables=RESULTS / "recognition_rates.csv",
        job=plan.job("write_report"),
    output:
        RESULTS / "report.html",
    log:
        LOGS / "write_report.log",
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
