channels:
  - conda-forge
dependencies:
  - python=3.11.17
  - pip=26.2.1
  - pip:
      - h5py==3.16.0
      - jinja2==3.1.6
      - matplotlib==3.11.2
      - numpy==2.4.6
      - pandas==3.1.2
      - pillow==13.0.0
      - pydicom==3.0.2
      - scikit-learn==1.9.1
      - scipy==1.17.1
      - seaborn==0.13.2
