# Is the crossover where the gold-only AUC reaches the labeler's quality, as the paper claims?
# docs/how-to/test-the-claim.md says how to run this on your own data.
compare: law

datasets:
  pneumonia:
    builtin: pneumoniamnist
    size: 28
    sample: {train: 1000, validation: 0, test: 300}
    labelers: {siglip: {}, siglip2: {}}

# Every data set gets these labelers. They are fitted on images that take no other part.
graded:
  set_aside: 0.3
  encoder: resnet18.a1_in1k
  labelers:
    few-4: {labels: 4}
    few-6: {labels: 6}
    few-10: {labels: 10}
    few-16: {labels: 16}
    few-25: {labels: 25}
    few-40: {labels: 40}
    few-64: {labels: 64}
    few-100: {labels: 100}
    many: {}
    grey-12: {grey: true, resolution: 12}
    grey-12-more: {grey: true, resolution: 12, odds: 4}
    blur-16: {resolution: 16}
    blur-16-fewer: {resolution: 16, odds: 0.125}
    blur-8: {resolution: 8}
    blur-8-more: {resolution: 8, odds: 4}
    blur-8-fewer: {resolution: 8, odds: 0.25}
    blur-4: {resolution: 4}
    subset-50: {subset: 0.5}
    subset-25: {subset: 0.25}
    subset-25-more: {subset: 0.25, odds: 4}
    subset-25-fewer: {subset: 0.25, odds: 0.25}
    subset-10: {subset: 0.1}

experiments:
  crossover: &usual
    student: densenet121.tv_in1k
    recipe: frozen
    seeds: 20
    control: [none, classwise]
    gold: [0, 2, 4, 8, 16, 32, 64, 128, 256]
    weak: [0, 400]

  share:
    <<: *usual
    control: none
    gold: [16, 256]
    weak: [25, 100]

  methods:
    <<: *usual
    labeler: [few-10, blur-16, blur-4, subset-25]
    control: none
    method: [merge, soft, balanced, finetune, relabel, forward, clean, head]
    gold: [4, 16, 64, 256]
