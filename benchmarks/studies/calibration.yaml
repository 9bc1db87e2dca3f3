# The only data that the constants of `decide` and `fit` were set on.
datasets:
  lesion: &skin
    images: isic2019
    labels: lesion.csv
    split: {test: 0.4, validation: 0}
    size: 32
    augment: [hflip, vflip, turn, shift]
    labelers: {poor: {scores: lesion-poor.csv}, good: {scores: lesion-good.csv}}
  malignant:
    <<: *skin
    labels: malignant.csv
    labelers: {poor: {scores: malignant-poor.csv}, good: {scores: malignant-good.csv}}
  view:
    <<: *skin
    images: nih_cxr14
    labels: view.csv
    augment: [shift]
    labelers: {poor: {scores: view-poor.csv}, good: {scores: view-good.csv}}

experiments:
  main:
    gold: [16, 50, 150]
    weak: [0, all]
    seeds: 1

  methods:
    method: relabel
    gold: [16, 150]
    weak: all
    seeds: 1

backtest: {linear_seeds: 12}
training: {min_steps: 100, max_epochs: 6}
