credit: >-
  MedMNIST v2, by J. Yang and others (Sci. Data 2023, CC BY 4.0). Images and labels:
  children's chest X-rays from D. Kermany and others (2018).
caveat: The test split is shifted from the pool, so scores on it are lower.
images: 5856
pool: 4708
test: 624
channels: 1
layout: {files: 'pneumoniamnist(_\d+)?\.npz', names: '\.npz/(.+)'}
settings:
  classes: {'0': normal, '1': pneumonia}
  size: 64
  augment: [hflip, shift]
labelers: [biomedclip, pubmedclip, siglip, siglip2]
question:
  templates: ['a photo of {}', '{} presented in image']
  prompts: {normal: normal lung, pneumonia: pneumonia}
mirrors:
  - https://zenodo.org/records/10519652/files/{name}?download=1
  - https://zenodo.org/api/records/10519652/files/{name}/content
files:
  - {name: pneumoniamnist.npz, side: 28, md5: '28209eda62fecd6e6a2d98b1501bb15f'}
  - {name: pneumoniamnist_64.npz, side: 64, md5: '8f4eceb4ccffa70c672198ea285246c6'}
  - {name: pneumoniamnist_128.npz, side: 128, md5: '05b46931834c231683c68f40c47b2971'}
  - {name: pneumoniamnist_224.npz, side: 224, md5: 'd6a3c71de1b945ea11211b03746c1fe1'}
