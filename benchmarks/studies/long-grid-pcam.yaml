# The grid of long-grid.yaml on PCam. samples.py writes a folder `pcam`; pass that as --images.
datasets:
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
    gold: [5, 10, 20, 35, 50, 100, 200, 350, 600]
    weak: [0, 600]
    seeds: 3

training: {min_steps: 100, max_epochs: 6}
