usage:
  mandatory-flags:
    desc: The Snakefile imports specrec, so install this repository beside Snakemake with pip.
    flags: ""
  software-stack-deployment:
    conda: true
    apptainer: false
    apptainer+conda: false
    report: false
