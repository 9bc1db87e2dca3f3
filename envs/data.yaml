# `make pins` writes this file from pins.txt and the group `data` in pyproject.toml.
channels:
  - conda-forge
dependencies:
  - python=3.14.8
  - pip=26.2.1
  - pip:
      - certifi==2026.10.19.post1
      - charset-normalizer==3.5.3
      - cloudpickle==3.1.3
      - et-xmlfile==2.0.0
      - filelock==4.7.0
      - h5py==3.16.0
      - idna==3.22
      - joblib==1.6.0
      - narwhals==2.31.0
      - numpy==2.6.0
      - openpyxl==3.1.5
      - pillow==13.1.0
      - pydicom==3.0.2
      - python-calamine==0.12.0
      - python-gdcm==3.2.6
      - pyyaml==6.0.5
      - requests==2.34.2
      - scikit-learn==1.10.0
      - scipy==1.18.1
      - threadpoolctl==3.8.0
      - urllib3==2.8.1
