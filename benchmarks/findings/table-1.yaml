# The gold-only column of the paper's Table 1, on a JPEG copy of a sample of PCam.
# benchmarks/finding_samples.py lays out its data.
datasets:
  pcam:
    images: pcam-jpeg
    classes: {0: normal, 1: metastasis}
    sample: {train: 2000, validation: 300, test: 1000}
    find_groups: false
    size: 96
    augment: [hflip, vflip, turn, shift]

experiments:
  main:
    student: densenet121.tv_in1k
    recipe: paper
    gold: [10, 20, 50, 100, 500, 1000]
    weak: 0
    seeds: 3
