# Every method, and two labelers alone and combined. benchmarks/samples.py lays out its data.
datasets:
  pneumonia:
    images: pneumonia.npz
    labels: pneumonia.csv
    split: {test: 0.3, validation: 0}
    sample: {train: 1500, test: 1000}
    size: 32
    augment: [hflip, shift]
    labelers:
      elixr: {scores: elixr.csv}
      kad: {scores: kad.csv}
      mean: {combine: [elixr, kad], by: mean}
      vote: {combine: [elixr, kad], by: vote}
      weights: {combine: [elixr, kad], by: weights}

experiments:
  methods: &usual
    labeler: elixr
    method: [merge, soft, balanced, finetune, relabel, forward, clean, probe]
    gold: [10, 500]
    weak: 800
    seeds: 2
  ensembles:
    <<: *usual
    labeler: [kad, mean, vote, weights]
    method: merge
  agreement:
    <<: *usual
    labeler: mean
    method: merge
    filter: agree

training: {min_steps: 100, max_epochs: 6}
