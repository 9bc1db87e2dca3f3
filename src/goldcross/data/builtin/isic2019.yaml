credit: >-
  ISIC 2019 (CC BY-NC 4.0), labelled by the dermatologists and pathologists of HAM10000 (P. Tschandl
  and others, 2018), BCN_20000 (M. Combalia and others, 2019) and MSK (N. Codella and others, 2017).
  Its split is stratified by class, and its groups are lesions.
reader: isic2019
images: 25331
pool: 25331
test: 5066
layout:
  files: 'ISIC_2019_Training_Input\.zip|ISIC_\d+\w*\.jpg'
  names: '(ISIC_\d+\w*)\.jpg$'
settings:
  classes: [MEL, NV, BCC, AK, BKL, DF, VASC, SCC]
  task: multi-class
  size: 224
  augment: [hflip, vflip, turn, shift]
labelers: [biomedclip, pubmedclip, siglip, siglip2]
question:
  templates: ['this is a photo of {}', 'a dermoscopy image of {}']
  prompts:
    benign: [a benign skin lesion, a benign nevus, a benign keratosis]
    malignant: [a malignant skin lesion, melanoma, skin carcinoma]
  # AK is pre-cancerous, and could stand on either side.
  covers: {benign: [NV, AK, BKL, DF, VASC], malignant: [MEL, BCC, SCC]}
mirrors:
  - https://isic-archive.s3.amazonaws.com/challenges/2019/{name}
  - https://isic-challenge-data.s3.amazonaws.com/2019/{name}
files:
  - {name: ISIC_2019_Training_Input.zip, bytes: 9771618190, md5: '0ecdc9554ef6273b04e59a0bc420ca9d'}
  - {name: ISIC_2019_Training_GroundTruth.csv, bytes: 1291479, md5: '2c02bdcc6e7f36d355f4f86b210595ae'}
  - {name: ISIC_2019_Training_Metadata.csv, bytes: 1214351, md5: '8ca5fdef200ffd8579f48c823b504f7e'}
