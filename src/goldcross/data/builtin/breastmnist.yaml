credit: >-
  MedMNIST v2, by J. Yang and others (Sci. Data 2023, CC BY 4.0). Images and labels:
  breast ultrasound from W. Al-Dhabyani and others (2020).
images: 780
pool: 546
test: 156
channels: 1
layout: {files: 'breastmnist(_\d+)?\.npz', names: '\.npz/(.+)'}
settings:
  # The file's 0 is the malignant class.
  classes: {'1': normal or benign, '0': malignant}
  size: 64
  augment: [hflip, shift]
labelers: [biomedclip, pubmedclip, siglip, siglip2]
question:
  templates: ['this is a photo of {}', 'a breast ultrasound of {}']
  prompts:
    normal or benign: [normal breast tissue, a benign breast lesion]
    malignant: [a malignant breast tumor, breast cancer]
mirrors:
  - https://zenodo.org/records/10519652/files/{name}?download=1
  - https://zenodo.org/api/records/10519652/files/{name}/content
files:
  - {name: breastmnist.npz, side: 28, md5: '750601b1f35ba3300ea97c75c52ff8f6'}
  - {name: breastmnist_64.npz, side: 64, md5: '742edef2a1fd1524b2efff4bd7ba9364'}
  - {name: breastmnist_128.npz, side: 128, md5: '363e4b3f8d712e9b5de15470a2aaadf1'}
  - {name: breastmnist_224.npz, side: 224, md5: 'b56378a6eefa9fed602bb16d192d4c8b'}
