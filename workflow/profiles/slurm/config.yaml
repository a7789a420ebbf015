# Each job's memory and time come from the size of its input, and double on each retry.
executor: slurm
jobs: 200
retries: 2
latency-wait: 60
slurm-init-seconds-before-status-checks: 10

# A tile takes seconds, so several run in turn within one single-core SLURM job.
cores: 1
groups:
  - render_scans=scans
  - enrol_objects=references
  - linearise_photos=photos
  - find_regions=regions
  - find_poses=poses
  - prepare_models=models
  - score_tile=scores
  - rank_batch=rankings
group-components:
  - scans=8
  - references=8
  - photos=16
  - regions=8
  - poses=8
  - models=24
  - scores=24
  - rankings=12
