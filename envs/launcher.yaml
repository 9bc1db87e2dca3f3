# All that starting a study under `--sdm conda` needs. No rule runs in it, and it has no torch.
channels:
  - conda-forge
dependencies:
  - python=3.11.17
  - pip=26.2.1
  - pip:
      - h5py==3.16.0
      - jinja2==3.1.6
      - numpy==2.4.6
      - onnxruntime==1.32.0
      - pandas==3.1.2
      - pillow==13.0.0
      - psutil==7.2.2
      - pydantic==2.14.4
      - pydicom==3.0.2
      - python-calamine==0.12.0
      - python-gdcm==3.2.6
      - pyyaml==6.0.5
      - scipy==1.17.1
      - snakemake==9.27.2
      - snakemake-executor-plugin-slurm==2.8.0
      - typer==0.35.0
