rule evaluate_dataset:
    """Rankings beside the truth: the one rule that reads the queries' labels."""
    input:
        plan.inputs("evaluate_dataset"),
        job=plan.job_file("evaluate_dataset"),
    output:
        RESULTS / "{dataset}/evaluation.h5",
        RESULTS / "{dataset}/predictions.csv",
        RESULTS / "{dataset}/problems.csv",
    log:
        RESULTS / "logs/specrec/{dataset}/evaluate_dataset.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory("evaluate_dataset"),
        runtime=plan.minutes("evaluate_dataset"),
    params:
        stage=plan.command,
    shell:
        "{params.stage:q} {input.job:q} >{log:q} 2>&1"


rule write_tables:
    """Recognition rates per dataset, protocol and method."""
    input:
        plan.inputs("write_tables"),
        job=plan.job_file("write_tables"),
    output:
        RESULTS / "recognition_rates.csv",
        RESULTS / "recognition_rates.md",
        RESULTS / "recognition_rates.tex",
        RESULTS / ".specrec/summary.json",
    log:
        RESULTS / "logs/specrec/write_tables.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory("write_tables"),
        runtime=plan.minutes("write_tables"),
    params:
        stage=plan.command,
    shell:
        "{params.stage:q} {input.job:q} >{log:q} 2>&1"


rule prune_results:
    """Remove superseded files, once all else has succeeded."""
    input:
        plan.inputs("prune_results"),
        job=plan.job_file("prune_results"),
    output:
        RESULTS / ".specrec/pruned.txt",
    log:
        RESULTS / "logs/specrec/prune_results.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory("prune_results"),
        runtime=plan.minutes("prune_results"),
    params:
        stage=plan.command,
    shell:
        "{params.stage:q} {input.job:q} >{log:q} 2>&1"
