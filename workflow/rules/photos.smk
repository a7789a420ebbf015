rule linearise_photos:
    """A batch of photos to linear radiance at the working resolution."""
    input:
        job=plan.job("linearise_photos"),
    output:
        RESULTS / "{dataset}/photos/{batch}.h5",
    log:
        LOGS / "{dataset}/photos/{batch}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory,
        runtime=plan.minutes,
    params:
        stage=plan.stage,
    shell:
        RUN_STAGE


rule find_regions:
    """Where objects may be in each photo, whatever the gallery. A rig needs none."""
    input:
        photos=RESULTS / "{dataset}/photos/{batch}.h5",
        job=plan.job("find_regions"),
    output:
        RESULTS / "{dataset}/regions/{batch}.h5",
    log:
        LOGS / "{dataset}/regions/{batch}.log",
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


rule find_poses:
    """Each photo's shortlist of the whole gallery, with their poses. A rig needs none."""
    input:
        photos=RESULTS / "{dataset}/photos/{batch}.h5",
        regions=RESULTS / "{dataset}/regions/{batch}.h5",
        shapes=plan.each(RESULTS / "{dataset}/shapes/{block}.h5"),
        enrolments=plan.each(RESULTS / "{dataset}/enrolments/{block}.h5"),
        job=plan.job("find_poses"),
    output:
        RESULTS / "{dataset}/poses/{batch}.h5",
    log:
        LOGS / "{dataset}/poses/{batch}.log",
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
