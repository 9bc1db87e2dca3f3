credit: >-
  PatchCamelyon, by B. S. Veeling, J. Linmans, J. Winkens, T. Cohen and M. Welling
  (arXiv:1806.03962, CC0), with labels from the pathologists of Camelyon16 (JAMA 318:2199).
reader: pcam
images: 327680
pool: 262144
test: 32768
unpacked_bytes: 7247757312
layout:
  files: 'camelyonpatch_level_2_split_(train|valid|test)_x\.h5(\.gz)?'
  names: '_(train|valid|test)_x\.h5(?:\.gz)?(/\d+)$'
settings:
  classes: {'0': normal, '1': metastasis}
  size: 96
  augment: [hflip, vflip, turn, shift]
labelers: [biomedclip, pubmedclip, siglip, siglip2]
# These are the prompts of BiomedCLIP's authors.
question:
  templates: ['this is an image of {}', '{} presented in image']
  prompts: {normal: normal lymph node, metastasis: lymph node metastasis}
mirrors:
  - https://zenodo.org/records/2546921/files/{name}?download=1
  - https://zenodo.org/api/records/2546921/files/{name}/content
# PCam's own README swaps the hashes of valid and test.
files:
  - {name: camelyonpatch_level_2_split_train_x.h5.gz, bytes: 6421353462, md5: '1571f514728f59376b705fc836ff4b63'}
  - {name: camelyonpatch_level_2_split_train_y.h5.gz, bytes: 21378, md5: '35c2d7259d906cfc8143347bb8e05be7'}
  - {name: camelyonpatch_level_2_split_valid_x.h5.gz, bytes: 805965320, md5: 'd5b63470df7cfa627aeec8b9dc0c066e'}
  - {name: camelyonpatch_level_2_split_valid_y.h5.gz, bytes: 3038, md5: '2b85f58b927af9964a4c15b8f7e8f179'}
  - {name: camelyonpatch_level_2_split_test_x.h5.gz, bytes: 800875929, md5: 'd8c2d60d490dbd479f8199bdfa0cf6ec'}
  - {name: camelyonpatch_level_2_split_test_y.h5.gz, bytes: 3040, md5: '60a7035772fbdb7f34eb86d4420cf66a'}
  - {name: camelyonpatch_level_2_split_train_meta.csv, bytes: 15047830, md5: '5a3dd671e465cfd74b5b822125e65b0a'}
  - {name: camelyonpatch_level_2_split_valid_meta.csv, bytes: 1850810, md5: '67589e00a4a37ec317f2d1932c7502ca'}
  - {name: camelyonpatch_level_2_split_test_meta.csv, bytes: 1608584, md5: '3455fd69135b66734e1008f3af684566'}
