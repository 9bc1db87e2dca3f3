credit: >-
  MedMNIST v2, by J. Yang and others (Sci. Data 2023, CC BY 4.0). Images and labels:
  ChestX-ray14, from the NIH Clinical Center and X. Wang and others (2017).
caveat: The split is MedMNIST's, not the NIH's, and names no patients.
images: 112120
pool: 78468
test: 22433
channels: 1
layout: {files: 'chestmnist(_\d+)?\.npz', names: '\.npz/(.+)'}
settings:
  classes:
    '0': Atelectasis
    '1': Cardiomegaly
    '2': Effusion
    '3': Infiltration
    '4': Mass
    '5': Nodule
    '6': Pneumonia
    '7': Pneumothorax
    '8': Consolidation
    '9': Edema
    '10': Emphysema
    '11': Fibrosis
    '12': Pleural Thickening
    '13': Hernia
    none: No Finding
  task: multi-label
  size: 64
  augment: [hflip, shift]
labelers: [biomedclip, pubmedclip, siglip, siglip2]
question:
  templates: ['this is a photo of {}', '{} presented in image']
  prompts:
    normal: [a normal chest X-ray, a chest X-ray with no finding]
    abnormal: [an abnormal chest X-ray, a chest X-ray with signs of disease]
  covers:
    normal: [No Finding]
    abnormal: [Atelectasis, Cardiomegaly, Effusion, Infiltration, Mass, Nodule, Pneumonia,
      Pneumothorax, Consolidation, Edema, Emphysema, Fibrosis, Pleural Thickening, Hernia]
mirrors:
  - https://zenodo.org/records/10519652/files/{name}?download=1
  - https://zenodo.org/api/records/10519652/files/{name}/content
files:
  - {name: chestmnist.npz, side: 28, md5: '02c8a6516a18b556561a56cbdd36c4a8'}
  - {name: chestmnist_64.npz, side: 64, md5: '9de6cd0b934ebb5b7426cfba5efbae16'}
  - {name: chestmnist_128.npz, side: 128, md5: 'db107e5590b27930b62dbaf558aebee3'}
  - {name: chestmnist_224.npz, side: 224, md5: '45bd33e6f06c3e8cdb481c74a89152aa'}
