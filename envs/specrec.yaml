# The jobs' environment under `--sdm conda`. specrec itself comes from the run that planned them.
name: specrec
channels:
  - conda-forge
dependencies:
  - python=3.12
  - beautifulsoup4>=4.12
  - cachetools>=5.3
  - cvxpy>=1.6
  - h5py>=3.11
  - imageio>=2.37
  - jinja2>=3.1
  - matplotlib-base>=3.9
  - numba>=0.61
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=2.2
  - pillow>=11
  - pyyaml>=6
  - scipy>=1.15
  - tifffile>=2024.8
  - trimesh>=4.6
  - pip
  - pip:
      - opencv-python-headless>=4.10.0.84 # conda-forge's build brings Qt and FFmpeg with it
