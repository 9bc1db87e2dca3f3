# The same draws under fine-tuning and under the recipe `frozen`. The frozen cells have many seeds,
# as the truth that `search` is checked against. benchmarks/finding_samples.py lays out the data.
datasets:
  digits:
    builtin: digits
    split: {test: 0.3, validation: 0}
    sample: {train: 520, test: 300}
  pcam:
    images: pcam
    labels: pcam.csv
    classes: [normal, metastasis]
    find_groups: false
    size: 32
    augment: [hflip, vflip, turn, shift]
    labelers:
      siglip:
        model: siglip
        templates: ["this is an image of {}", "{} presented in image"]
        prompts: {normal: normal lymph node, metastasis: lymph node metastasis}
  pneumoniamnist:
    images: pneumoniamnist
    labels: pneumoniamnist.csv
    classes: [normal, pneumonia]
    split: {test: 0.3, validation: 0}
    size: 32
    augment: [hflip, shift]
    labelers:
      elixr: {scores: elixr.csv}
      kad: {scores: kad.csv}

experiments:
  digits: &tuned
    dataset: digits
    student: resnet18.a1_in1k
    gold: [10, 20, 50, 100]
    weak: 400
    seeds: 3
  medical: {<<: *tuned, dataset: [pcam, pneumoniamnist], gold: [8, 32, 128]}
  frozen-digits: {<<: *tuned, recipe: frozen, seeds: 100, gold: [10, 14, 20, 30, 50, 70, 100]}
  frozen-medical:
    <<: *tuned
    dataset: [pcam, pneumoniamnist]
    recipe: frozen
    seeds: 100
    gold: [2, 4, 8, 16, 32, 64, 128, 256]

# As in the demo, so a cell takes about 100 steps.
training: {learning_rate: 0.01, min_steps: 100}
