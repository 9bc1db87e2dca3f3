# `make pins` writes this file from pins.txt and the group `analysis` in pyproject.toml.
channels:
  - conda-forge
dependencies:
  - python=3.14.8
  - pip=26.2.1
  - pip:
      - cloudpickle==3.1.3
      - contourpy==1.4.0
      - cycler==0.12.1
      - fonttools==4.69.1
      - h5py==3.16.0
      - jinja2==3.1.6
      - joblib==1.6.0
      - kiwisolver==1.5.1
      - markupsafe==3.0.4
      - matplotlib==3.11.2
      - narwhals==2.31.0
      - numpy==2.6.0
      - packaging==25.0
      - pandas==3.1.2
      - pillow==13.1.0
      - pydicom==3.0.2
      - pyparsing==3.3.4
      - python-dateutil==4.0.0
      - scikit-learn==1.10.0
      - scipy==1.18.1
      - seaborn==0.13.2
      - threadpoolctl==3.8.0
      - tzdata==2026.6
