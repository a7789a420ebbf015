# The jobs' environment under `--sdm conda`. specrec itself comes from the run that planned them.
name: specrec
channels:
  - conda-forge
dependencies:
  - python=3.12
  - beautifulsoup4>=4.12
  - cachetools>=5.3
  - cvxpy>=1.6
  - filelock>=3.16
  - h5py>=3.11
  - jinja2>=3.1
  - matplotlib-base>=3.9
  - numba>=0.61
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=2.2
  - pillow>=11.3
  - psutil>=5.9
  - pydantic>=2.8
  - pyyaml>=6
  - scipy>=1.15
  - tifffile>=2024.8
  # The segmenter, for photos without a mask or a plain backdrop.
  - huggingface_hub>=0.34
  - pytorch-cpu>=2.9
  - transformers>=4.57
  - pip
  - pip:
      - opencv-python-headless>=4.11 # conda-forge's build brings Qt and FFmpeg with it
      - trimesh>=5.2 # conda-forge's is older
