rule render_scans:
    """A block of scans to normal maps on the working grid."""
    input:
        job=plan.job("render_scans"),
    output:
        RESULTS / "{dataset}/shapes/{block}.h5",
    log:
        LOGS / "{dataset}/shapes/{block}.log",
    priority: 5  # a bad scan stops the run, so find it first
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    params:
        stage=plan.stage,
    shell:
        RUN_STAGE


rule enrol_objects:
    """Reference photos and measured albedos, placed on their objects."""
    input:
        shapes=RESULTS / "{dataset}/shapes/{block}.h5",
        job=plan.job("enrol_objects"),
    output:
        RESULTS / "{dataset}/enrolments/{block}.h5",
    log:
        LOGS / "{dataset}/enrolments/{block}.log",
    priority: 4
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    params:
        stage=plan.stage,
    shell:
        RUN_STAGE


rule prepare_models:
    """One method's harmonic bases and albedos for a block of objects."""
    input:
        shapes=RESULTS / "{dataset}/shapes/{block}.h5",
        enrolments=RESULTS / "{dataset}/enrolments/{block}.h5",
        job=plan.job("prepare_models"),
    output:
        RESULTS / "{dataset}/methods/{method}/models/{block}.h5",
    log:
        LOGS / "{dataset}/methods/{method}/models/{block}.log",
    priority: 3
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    params:
        stage=plan.stage,
    shell:
        RUN_STAGE


rule write_gallery:
    """Publish gallery.json. It is no output, as Snakemake deletes those before it runs a job."""
    input:
        shapes=plan.each(RESULTS / "{dataset}/shapes/{block}.h5"),
        enrolments=plan.each(RESULTS / "{dataset}/enrolments/{block}.h5"),
        models=plan.each(RESULTS / "{dataset}/methods/{method}/models/{block}.h5"),
        job=plan.job("write_gallery"),
    output:
        RESULTS / "{dataset}/.gallery",
    log:
        LOGS / "{dataset}/write_gallery.log",
    priority: 3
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
