rule prepare_models:
    """One method's harmonic bases and albedos for a block of objects."""
    input:
        plan.inputs("prepare_models"),
        job=plan.job_file("prepare_models"),
    output:
        RESULTS / "{dataset}/methods/{method}/models/{key}.h5",
    log:
        RESULTS / "logs/specrec/{dataset}/methods/{method}/models/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory("prepare_models"),
        runtime=plan.minutes("prepare_models"),
    params:
        stage=plan.command,
    shell:
        "{params.stage:q} {input.job:q} >{log:q} 2>&1"


rule score_tile:
    """One method's scores for a batch of photos against a block of objects."""
    input:
        plan.inputs("score_tile"),
        job=plan.job_file("score_tile"),
    output:
        RESULTS / "{dataset}/methods/{method}/scores/{key}.h5",
    log:
        RESULTS / "logs/specrec/{dataset}/methods/{method}/scores/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory("score_tile"),
        runtime=plan.minutes("score_tile"),
    params:
        stage=plan.command,
    shell:
        "{params.stage:q} {input.job:q} >{log:q} 2>&1"


rule rank_batch:
    """Each photo's best objects, with their lighting, highlight masks and residuals."""
    input:
        plan.inputs("rank_batch"),
        job=plan.job_file("rank_batch"),
    output:
        RESULTS / "{dataset}/methods/{method}/rankings/{key}.h5",
    log:
        RESULTS / "logs/specrec/{dataset}/methods/{method}/rankings/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory("rank_batch"),
        runtime=plan.minutes("rank_batch"),
    params:
        stage=plan.command,
    shell:
        "{params.stage:q} {input.job:q} >{log:q} 2>&1"


rule write_gallery:
    """The index from which identify opens the gallery."""
    input:
        plan.inputs("write_gallery"),
        job=plan.job_file("write_gallery"),
    output:
        RESULTS / "{dataset}/gallery.json",
    log:
        RESULTS / "logs/specrec/{dataset}/write_gallery.log",
    localrule: True
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory("write_gallery"),
        runtime=plan.minutes("write_gallery"),
    params:
        stage=plan.command,
    shell:
        "{params.stage:q} {input.job:q} >{log:q} 2>&1"
