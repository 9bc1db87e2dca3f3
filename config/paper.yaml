# The whole study of Xu, James and Ryu (arXiv:2605.24771).
# docs/method/paper.md says which choices are the paper's, and which are goldcross's.
compare: paper

datasets:
  pcam: {builtin: pcam}
  isic: {builtin: isic2019}
  chest: {builtin: nih_cxr14}

# Keep these names: the comparison with the paper finds each experiment by its name.
experiments:
  pcam: &usual
    dataset: pcam
    labeler: biomedclip
    student: densenet121.tv_in1k
    recipe: paper
    projection: tile
    seeds: 3
    gold: [10, 20, 50, 100, 500, 1000, 5000, all]
    weak: [0, 1000, 5000, 50000, all]

  noise_pcam: &noise
    <<: *usual
    control: [oracle, random, classwise, none]
    gold: [10, 20, 50, 100, 1000]
    weak: 50000

  noise_chest:
    <<: *noise
    dataset: chest
    control: [oracle, projected, random, classwise, none, entrywise, entrywise-projected]

  students: &students
    <<: *usual
    student:
      - densenet121.tv_in1k
      - densenet169.tv_in1k
      - densenet201.tv_in1k
      - densenet264.untrained
      - resnet50.tv_in1k
      - convnext_base.fb_in1k
    gold: [10, 20, 50, 100, 500, 1000, 5000]
    weak: [0, 1000, 5000, 50000]

  filter:
    <<: *students
    student: [densenet121.tv_in1k, resnet50.tv_in1k, convnext_base.fb_in1k]
    filter: [none, confident]

  isic: &isic
    <<: *usual
    dataset: isic
    gold: [10, 20, 50, 100, 250, 500, 1000, 5000]
    weak: [0, 1000, 5000, 10000]

  chest:
    <<: *isic
    dataset: chest

  second_labeler:
    <<: *isic
    labeler: [biomedclip, pubmedclip]
