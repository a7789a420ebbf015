# The jobs' environment under `--sdm conda`. specrec itself comes from the run that planned them.
name: specrec
channels:
  - conda-forge
dependencies:
  - python=3.14
  - beautifulsoup4>=4.15
  - h5py>=3.16
  - jinja2>=3.1
  - numba>=0.68
  - numpy>=2.5
  - openpyxl>=3.1
  - psutil>=7.2
  - pydantic>=2.14
  - pytorch-cpu>=2.14 # the segmenter's, without the 3 GB of CUDA that pip brings
  - pyyaml>=6.0
  - scipy>=1.18
  - pip
  - pip: # conda-forge's builds are older, and its OpenCV brings Qt and FFmpeg with it
      - cachetools>=8.0
      - cvxpy>=1.10
      - filelock>=4.7
      - huggingface-hub>=2.9
      - matplotlib>=3.11
      - opencv-python-headless>=5.1
      - pandas>=3.1
      - pillow>=13.1
      - tifffile>=2027.1
      - transformers>=5.27
      - trimesh>=5.2
