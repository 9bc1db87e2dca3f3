credit: >-
  E. Alpaydin and C. Kaynak, Optical Recognition of Handwritten Digits, UCI Machine Learning
  Repository (CC BY 4.0), as bundled with scikit-learn.
images: 1797
pool: 1797
test: 360
layout: {files: 'digits\.npz', names: '\.npz/(.+)'}
settings: {size: 32, augment: [shift]}
labelers: [siglip, siglip2]
question:
  templates: ['a photo of the number: "{}".']
  prompts: {'0': '0', '1': '1', '2': '2', '3': '3', '4': '4', '5': '5', '6': '6', '7': '7', '8': '8', '9': '9'}
files:
  - {name: digits.npz, bytes: 129890}
