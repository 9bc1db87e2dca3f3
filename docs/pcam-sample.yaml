# A sample of PCam with a stand-in labeler. It does not reproduce the paper.
datasets:
  pcam:
    # Point this at your patches: folders or archives that hold <split>/<label>/<patch>.jpg.
    images: ../../shared/data/pcam/jpeg
    classes: {0: normal, 1: metastasis}
    sample: {train: 1500, validation: 0, test: 1000}
    size: 96
    augment: [hflip, vflip, turn, shift]
    labelers:
      siglip:
        model: siglip
        templates: ["this is an image of {}", "{} presented in image"]
        prompts: {normal: normal lymph node, metastasis: lymph node metastasis}

experiments:
  main:
    student: densenet121.tv_in1k
    gold: [10, 20, 50, 200]
    weak: [0, 1200]
    seeds: 3

# Every cell then takes about 100 steps, and the study about an hour on two cores.
training: {max_epochs: 5}
