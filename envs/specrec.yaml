# The core libraries from conda-forge. In this environment, `pip install ".[all]"` adds specrec
# itself, Snakemake and the rest.
name: specrec
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - cvxpy>=1.6
  - h5py>=3.11
  - matplotlib-base>=3.9
  - numba>=0.61
  - numpy>=2.0
  - pandas>=2.2
  - scipy>=1.15
