rule reproduce_2003:
    """Table 1, the glass experiment and figures 2 to 5."""
    input:
        plan.inputs("paper/reproduce_2003"),
        job=plan.job_file("paper/reproduce_2003"),
    output:
        [RESULTS / "paper" / name for name in OUTPUTS_2003],
    log:
        RESULTS / "logs/specrec/paper/reproduce_2003.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory("paper/reproduce_2003"),
        runtime=plan.minutes("paper/reproduce_2003"),
    params:
        stage=plan.command,
    shell:
        "{params.stage:q} {input.job:q} >{log:q} 2>&1"


rule reproduce_2005:
    """The poster's experiments."""
    input:
        plan.inputs("paper/reproduce_2005"),
        job=plan.job_file("paper/reproduce_2005"),
    output:
        [RESULTS / "paper" / name for name in OUTPUTS_2005],
    log:
        RESULTS / "logs/specrec/paper/reproduce_2005.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory("paper/reproduce_2005"),
        runtime=plan.minutes("paper/reproduce_2005"),
    params:
        stage=plan.command,
    shell:
        "{params.stage:q} {input.job:q} >{log:q} 2>&1"


rule prune_paper:
    """Remove the experiments' superseded files."""
    input:
        plan.inputs("paper/prune_results"),
        job=plan.job_file("paper/prune_results"),
    output:
        RESULTS / "paper/.specrec/pruned.txt",
    log:
        RESULTS / "logs/specrec/paper/prune_results.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory("paper/prune_results"),
        runtime=plan.minutes("paper/prune_results"),
    params:
        stage=plan.command,
    shell:
        "{params.stage:q} {input.job:q} >{log:q} 2>&1"
