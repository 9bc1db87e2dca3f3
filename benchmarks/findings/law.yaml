# The study `law` on four samples. benchmarks/finding_samples.py lays out their data.
extends: law

datasets:
  pneumonia: ~
  pcam:
    images: pcam
    labels: pcam.csv
    classes: [normal, metastasis]
    find_groups: false
    size: 96
    labelers:
      siglip: &pcam
        model: siglip
        templates: ["this is an image of {}", "{} presented in image"]
        prompts: {normal: normal lymph node, metastasis: lymph node metastasis}
      siglip2: {<<: *pcam, model: siglip2}
      siglip-cut: {<<: *pcam, threshold: prevalence}
      siglip2-cut: {<<: *pcam, model: siglip2, threshold: prevalence}
  pneumoniamnist:
    images: pneumoniamnist
    labels: pneumoniamnist.csv
    classes: [normal, pneumonia]
    split: &split {test: 0.3, validation: 0}
    size: 28
    labelers:
      siglip: &pneumonia
        model: siglip
        templates: ["a photo of {}", "{} presented in image"]
        prompts: {normal: normal lung, pneumonia: pneumonia}
      siglip2: {<<: *pneumonia, model: siglip2}
      siglip-cut: {<<: *pneumonia, threshold: prevalence}
      siglip2-cut: {<<: *pneumonia, model: siglip2, threshold: prevalence}
      elixr: {scores: elixr.csv}
      kad: {scores: kad.csv}
  isic:
    images: isic
    labels: isic.csv
    split: *split
    size: 128
    labelers:
      siglip: &isic
        model: siglip
        templates: ["this is a photo of {}", "a dermoscopy image of {}"]
        prompts:
          benign: [a benign skin lesion, a benign nevus, a benign keratosis]
          malignant: [a malignant skin lesion, melanoma, skin carcinoma]
        covers: {benign: [NV, AK, BKL, DF, VASC], malignant: [MEL, BCC, SCC]}
      siglip2: {<<: *isic, model: siglip2}
      siglip-cut: {<<: *isic, threshold: prevalence}
      siglip2-cut: {<<: *isic, model: siglip2, threshold: prevalence}
  chest:
    images: chest
    labels: chest.csv
    task: multi-label
    split: *split
    size: 128
    labelers:
      siglip: &chest
        model: siglip
        templates: ["this is a photo of {}", "{} presented in image"]
        prompts:
          normal: [a normal chest X-ray, a chest X-ray with no finding]
          abnormal: [an abnormal chest X-ray, a chest X-ray with signs of disease]
        covers:
          normal: [No Finding]
          abnormal: [Atelectasis, Cardiomegaly, Effusion, Infiltration, Mass, Nodule, Pneumonia,
            Pneumothorax, Consolidation, Edema, Emphysema, Fibrosis, Pleural Thickening, Hernia]
      siglip2: {<<: *chest, model: siglip2}
      siglip-cut: {<<: *chest, threshold: prevalence}
      siglip2-cut: {<<: *chest, model: siglip2, threshold: prevalence}

# The pools differ in size, so PCam and the two small samples have counts of their own.
experiments:
  crossover: {dataset: pneumoniamnist}
  share: {dataset: pneumoniamnist, gold: 256}
  methods: {dataset: pneumoniamnist, labeler: [few-10, blur-4, subset-25, elixr]}

  crossover-pcam: &usual
    dataset: pcam
    student: densenet121.tv_in1k
    recipe: frozen
    seeds: 20
    control: [none, classwise]
    gold: [0, 2, 4, 8, 16, 32, 64, 128, 256, 512]
    weak: [0, 800]
  share-pcam: {<<: *usual, control: none, gold: 512, weak: [50, 200]}
  methods-pcam: &methods
    <<: *usual
    labeler: [few-10, blur-8, subset-25, siglip]
    control: none
    method: [merge, soft, balanced, finetune, relabel, forward, clean, head]
    gold: [4, 16, 64, 256]

  crossover-small: &small
    <<: *usual
    dataset: [isic, chest]
    gold: [0, 4, 8, 16, 32, 64, 128]
    weak: [0, 220]
  share-small: {<<: *small, control: none, gold: 128, weak: 55}
  methods-small:
    <<: *methods
    dataset: [isic, chest]
    labeler: [few-10, blur-8, siglip]
    gold: [8, 128]
    weak: 220
