channels:
  - conda-forge
dependencies:
  - python=3.11.17
  - pip=26.2.1
  - pip:
      - filelock==4.7.0
      - huggingface_hub==2.9.0
      - numpy==2.4.6
      - onnx==1.24.0
      - onnxruntime==1.32.0
      - onnxscript==0.7.2
      - safetensors==0.8.0
      - timm==1.0.32
      - torch==2.14.1
      - torchvision==0.29.1
