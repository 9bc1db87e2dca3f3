# Questions that the paper leaves open. This study compares the recipes `paper` and `fair`, and the
# projections `tile` and `map`, and it gives a crossover for each class.
datasets:
  pcam: {builtin: pcam}
  isic: {builtin: isic2019}
  chest: {builtin: nih_cxr14}

experiments:
  recipes: &usual
    dataset: pcam
    labeler: biomedclip
    student: densenet121.tv_in1k
    recipe: [paper, fair]
    seeds: 3
    gold: [10, 20, 50, 100, 500, 1000, 5000]
    weak: [0, 1000, 5000, 50000]

  projections:
    <<: *usual
    dataset: [isic, chest]
    projection: [tile, map]
    gold: [10, 20, 50, 100, 250, 500, 1000, 5000]
    weak: [0, 1000, 5000, 10000]
