credit: >-
  MedMNIST v2, by J. Yang and others (Sci. Data 2023, CC BY-NC 4.0). Images and labels:
  HAM10000, from P. Tschandl and others (2018).
caution: Photos of one lesion lie on several sides of the official split, so the scores are too high.
images: 10015
pool: 7007
test: 2005
channels: 3
layout: {files: 'dermamnist(_\d+)?\.npz', names: '\.npz/(.+)'}
settings:
  classes: {'0': AKIEC, '1': BCC, '2': BKL, '3': DF, '4': MEL, '5': NV, '6': VASC}
  size: 64
  augment: [hflip, vflip, turn, shift]
labelers: [biomedclip, pubmedclip, siglip, siglip2]
question:
  templates: ['this is a photo of {}', 'a dermoscopy image of {}']
  prompts:
    benign: [a benign skin lesion, a benign nevus, a benign keratosis]
    malignant: [a malignant skin lesion, melanoma, skin carcinoma]
  covers: {benign: [AKIEC, BKL, DF, NV, VASC], malignant: [BCC, MEL]}
mirrors:
  - https://zenodo.org/records/10519652/files/{name}?download=1
  - https://zenodo.org/api/records/10519652/files/{name}/content
files:
  - {name: dermamnist.npz, side: 28, md5: '0744692d530f8e62ec473284d019b0c7'}
  - {name: dermamnist_64.npz, side: 64, md5: 'b70a2f5635c6199aeaa28c31d7202e1f'}
  - {name: dermamnist_128.npz, side: 128, md5: '2defd784463fa5243564e855ed717de1'}
  - {name: dermamnist_224.npz, side: 224, md5: '8974907d8e169bef5f5b96bc506ae45d'}
