# For `goldcross search` beside `goldcross run`. benchmarks/samples.py lays out its data.
datasets:
  digits:
    builtin: digits
    split: {test: 0.3, validation: 0}
  pcam:
    images: pcam
    size: 32
    augment: [hflip, vflip, turn, shift]
    labelers:
      siglip:
        model: siglip
        templates: ["this is an image of {}", "{} presented in image"]
        prompts: {normal: normal lymph node, metastasis: lymph node metastasis}

experiments:
  main:
    gold: [10, 20, 50, 100, 200, 500]
    weak: [0, 800]
    seeds: 3

training: {min_steps: 100, max_epochs: 6}
