channels:
  - conda-forge
dependencies:
  - python=3.11.17
  - pip=26.2.1
  - pip:
      - filelock==4.7.0
      - h5py==3.16.0
      - huggingface_hub==2.9.0
      - numpy==2.4.6
      - open_clip_torch==4.3.0
      - pillow==13.0.0
      - pydicom==3.0.2
      - python-gdcm==3.2.6
      - safetensors==0.8.0
      - timm==1.0.32
      - torch==2.14.1
      - torchvision==0.29.1
      - transformers==5.27.1
