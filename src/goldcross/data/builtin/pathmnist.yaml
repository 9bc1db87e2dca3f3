credit: >-
  MedMNIST v2, by J. Yang and others (Sci. Data 2023, CC BY 4.0). Images and labels:
  colon tissue from J. N. Kather and others (2019).
images: 107180
pool: 89996
test: 7180
channels: 3
layout: {files: 'pathmnist(_\d+)?\.npz', names: '\.npz/(.+)'}
settings:
  classes:
    '0': adipose
    '1': background
    '2': debris
    '3': lymphocytes
    '4': mucus
    '5': smooth muscle
    '6': normal mucosa
    '7': stroma
    '8': adenocarcinoma
  size: 64
  augment: [hflip, vflip, turn, shift]
labelers: [biomedclip, pubmedclip, siglip, siglip2]
question:
  templates: ['this is an image of {}', 'a histopathology slide of {}']
  prompts:
    adipose: adipose tissue
    background: empty background
    debris: debris
    lymphocytes: lymphocytes
    mucus: mucus
    smooth muscle: smooth muscle
    normal mucosa: normal colon mucosa
    stroma: cancer-associated stroma
    adenocarcinoma: colorectal adenocarcinoma
mirrors:
  - https://zenodo.org/records/10519652/files/{name}?download=1
  - https://zenodo.org/api/records/10519652/files/{name}/content
files:
  - {name: pathmnist.npz, side: 28, md5: 'a8b06965200029087d5bd730944a56c1'}
  - {name: pathmnist_64.npz, side: 64, md5: '55aa9c1e0525abe5a6b9d8343a507616'}
  - {name: pathmnist_128.npz, side: 128, md5: 'ac42d08fb904d92c244187169d1fd1d9'}
  - {name: pathmnist_224.npz, side: 224, md5: '2c51a510bcdc9cf8ddb2af93af1eadec'}
