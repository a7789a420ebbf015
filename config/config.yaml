# Every key is optional, and shown with its default. config/README.md explains them.

datasets: [] # dataset folders; empty: the embedded demo
results: results
methods: [] # empty: all that suit the material, except harmonic_delta

resolution: 128 # the working grid's long side, in pixels
order: 8 # harmonic order of the 2005 methods, up to 16
solver: native # or cvxpy

top: 5 # objects ranked exactly for each photo
evidence: 1 # how many of those have their lighting, highlights and residual stored
batch_size: 512 # the most photos in one job
block_size: 128 # the most objects in one job

alignment: {} # the pose search, for every registration but rig
segmenter: facebook/sam2.1-hiera-tiny # or a folder, or none
compare: [] # other systems' results files, in BOP's format
settings: {} # each method's own settings, under its name

paper: # `snakemake paper`; a dataset left empty is the embedded one
  pottery:
  glassware:
  ball:
  shaker:
  trials: 30
