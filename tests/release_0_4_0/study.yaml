datasets:
  spots:
    images: photos
    labels: gold.csv
    size: 16
    split: {test: 0.4, validation: 0.15}
    labelers:
      vlm:
        model: ./clip
        prompts: {benign: a dark spot, malignant: a bright spot}
      vendor: {scores: scores.csv}
      both: {combine: [vlm, vendor]}
  odd: # The patches of the ViT are 16 pixels a side.
    images: photos
    labels: gold.csv
    size: 24
    split: {test: 0.4}
  deep: # 16 bits.
    images: deep
    size: 16
    split: {test: 0.55, validation: 0}
  digits:
    builtin: digits
    split: {test: 0.3, validation: 0}
  pneumonia:
    builtin: pneumoniamnist
experiments:
  methods:
    <<: &small {dataset: spots, student: test_resnet.untrained, gold: 8, weak: 20, seeds: 1}
    labeler: [vlm, vendor]
    method: [merge, soft, balanced, finetune, relabel, forward, clean, probe]
  filters: {<<: *small, labeler: vlm, filter: [confident, 0.5]}
  ensemble: {<<: *small, labeler: both, filter: [none, agree]}
  controls: {<<: *small, labeler: vendor, control: [oracle, random, classwise]}
  paper: {<<: *small, labeler: vendor, recipe: paper, draw: random}
  vit: {<<: *small, dataset: odd, weak: 0, student: [test_resnet.untrained, test_vit.untrained]}
  deep: {<<: *small, dataset: deep, weak: 0}
  builtin: {dataset: [digits, pneumonia], gold: 20, weak: 100, seeds: 1, method: [merge, relabel]}
training: {max_epochs: 2, min_steps: 5}
