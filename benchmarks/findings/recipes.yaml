# The same draws, under fine-tuning and under a linear head on frozen features.
datasets:
  pcam:
    images: pcam
    labels: pcam.csv
    classes: [normal, metastasis]
    find_groups: false
    size: 96
    augment: [hflip, vflip, turn, shift]
    labelers:
      siglip: &pcam-question
        model: siglip
        templates: ["this is an image of {}", "{} presented in image"]
        prompts: {normal: normal lymph node, metastasis: lymph node metastasis}
  pneumonia:
    images: pneumoniamnist
    labels: pneumoniamnist.csv
    classes: [normal, pneumonia]
    split: {test: 0.3, validation: 0}
    size: 96
    augment: [hflip, shift]
    labelers:
      elixr: {scores: elixr.csv}
      kad: {scores: kad.csv}
      siglip:
        model: siglip
        templates: ["a photo of {}", "{} presented in image"]
        prompts: {normal: normal lung, pneumonia: pneumonia}
        threshold: prevalence

experiments:
  main:
    student: densenet121.tv_in1k
    recipe: [fair]
    gold: [5, 10, 20, 50, 100, 200, 400]
    weak: [0, 400]
    seeds: 10
