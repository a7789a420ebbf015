rule render_scans:
    """Scans to normal maps on the working grid."""
    input:
        plan.inputs("render_scans"),
        job=plan.job_file("render_scans"),
    output:
        RESULTS / "{dataset}/shapes/{key}.h5",
    log:
        RESULTS / "logs/specrec/{dataset}/shapes/{key}.log",
    priority: 2  # a bad scan stops the run, so find it first
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory("render_scans"),
        runtime=plan.minutes("render_scans"),
    params:
        stage=plan.command,
    shell:
        "{params.stage:q} {input.job:q} >{log:q} 2>&1"


rule enrol_objects:
    """Reference photos and measured albedos, placed on their objects."""
    input:
        plan.inputs("enrol_objects"),
        job=plan.job_file("enrol_objects"),
    output:
        RESULTS / "{dataset}/enrolments/{key}.h5",
    log:
        RESULTS / "logs/specrec/{dataset}/enrolments/{key}.log",
    priority: 1
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory("enrol_objects"),
        runtime=plan.minutes("enrol_objects"),
    params:
        stage=plan.command,
    shell:
        "{params.stage:q} {input.job:q} >{log:q} 2>&1"


rule linearise_photos:
    """A batch of photos to linear radiance at the working resolution."""
    input:
        plan.inputs("linearise_photos"),
        job=plan.job_file("linearise_photos"),
    output:
        RESULTS / "{dataset}/photos/{key}.h5",
    log:
        RESULTS / "logs/specrec/{dataset}/photos/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory("linearise_photos"),
        runtime=plan.minutes("linearise_photos"),
    params:
        stage=plan.command,
    shell:
        "{params.stage:q} {input.job:q} >{log:q} 2>&1"


rule align_tile:
    """Poses of a block's shortlisted objects in a batch of photos."""
    input:
        plan.inputs("align_tile"),
        job=plan.job_file("align_tile"),
    output:
        RESULTS / "{dataset}/poses/{key}.h5",
    log:
        RESULTS / "logs/specrec/{dataset}/poses/{key}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=plan.memory("align_tile"),
        runtime=plan.minutes("align_tile"),
    params:
        stage=plan.command,
    shell:
        "{params.stage:q} {input.job:q} >{log:q} 2>&1"
