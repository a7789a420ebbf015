# Outputs appear whole or not at all, each with a receipt, and specrec holds a lock that the system
# frees after a crash. Snakemake's own safeguards would only ask for manual repair.
nolock: true
ignore-incomplete: true
keep-incomplete: true
drop-metadata: true
rerun-triggers: mtime

# The default scheduler is quadratic in the number of ready jobs.
scheduler: greedy
scheduler-subsample: 20

show-failed-logs: true
