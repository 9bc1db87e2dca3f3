# The back-test of `decide`. benchmarks/samples.py lays out its data.
datasets:
  digits:
    builtin: digits
    split: {test: 0.3, validation: 0}
  pcam: &pcam
    images: pcam
    size: 32
    augment: [hflip, vflip, turn, shift]
    labelers:
      siglip:
        model: siglip
        templates: ["this is an image of {}", "{} presented in image"]
        prompts: {normal: normal lymph node, metastasis: lymph node metastasis}
  pcam-rare:
    <<: *pcam
    images: pcam-rare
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

experiments:
  main:
    gold: [10, 20, 50, 100, 200, 500]
    weak: [0, 800]
    seeds: 2
    method: [merge, relabel]

backtest: {linear_seeds: 17}

# About 100 steps a cell.
training: {min_steps: 100, max_epochs: 6}
