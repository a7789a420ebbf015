configfile: "config/config.yaml"


include: "workflow/Snakefile"


# An included Snakefile cannot set the default target.
rule default:
    input:
        rules.all.input,
