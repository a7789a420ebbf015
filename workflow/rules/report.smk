rule report_dataset:
    """A dataset's figures, and its part of the report with the evidence."""
    input:
        plan.inputs("report_dataset"),
        job=plan.job_file("report_dataset"),
    output:
        RESULTS / "{dataset}/.report.json",
        RESULTS / "{dataset}/figures/rates.pdf",
        RESULTS / "{dataset}/figures/rank_curves.pdf",
        RESULTS / "{dataset}/figures/precision_coverage.pdf",
        RESULTS / "{dataset}/figures/confusions.pdf",
        RESULTS / "{dataset}/figures/object_rates.pdf",
        RESULTS / "{dataset}/figures/evidence.pdf",
    log:
        RESULTS / "logs/specrec/{dataset}/report_dataset.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory("report_dataset"),
        runtime=plan.minutes("report_dataset"),
    params:
        stage=plan.command,
    shell:
        "{params.stage:q} {input.job:q} >{log:q} 2>&1"


rule write_report:
    """One page for the whole run."""
    input:
        plan.inputs("write_report"),
        job=plan.job_file("write_report"),
    output:
        RESULTS / "report.html",
    log:
        RESULTS / "logs/specrec/write_report.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory("write_report"),
        runtime=plan.minutes("write_report"),
    params:
        stage=plan.command,
    shell:
        "{params.stage:q} {input.job:q} >{log:q} 2>&1"
