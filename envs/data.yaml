channels:
  - conda-forge
dependencies:
  - python=3.11.17
  - pip=26.2.1
  - pip:
      - filelock==4.7.0
      - h5py==3.16.0
      - numpy==2.4.6
      - pillow==13.0.0
      - pydicom==3.0.2
      - python-calamine==0.12.0
      - python-gdcm==3.2.6
      - pyyaml==6.0.5
      - requests==2.34.2
      - scikit-learn==1.9.1
      - scipy==1.17.1
