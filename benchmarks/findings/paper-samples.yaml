# The paper's experiments under the recipe `frozen`, on samples and with stand-in labelers. It does
# not reproduce the paper. benchmarks/finding_samples.py lays out its data.
extends: paper-frozen

datasets:
  pcam:
    builtin: ~
    images: pcam
    labels: pcam.csv
    classes: [normal, metastasis]
    find_groups: false
    size: 96
    labelers:
      siglip:
        model: siglip
        templates: ["this is an image of {}", "{} presented in image"]
        prompts: {normal: normal lymph node, metastasis: lymph node metastasis}
  isic:
    builtin: ~
    images: isic
    labels: isic.csv
    split: &split {test: 0.3, validation: 0}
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
  chest:
    builtin: ~
    images: chest
    labels: chest.csv
    task: multi-label
    split: *split
    size: 128
    labelers:
      siglip:
        model: siglip
        templates: ["this is a photo of {}", "{} presented in image"]
        prompts:
          normal: [a normal chest X-ray, a chest X-ray with no finding]
          abnormal: [an abnormal chest X-ray, a chest X-ray with signs of disease]
        covers:
          normal: [No Finding]
          abnormal: [Atelectasis, Cardiomegaly, Effusion, Infiltration, Mass, Nodule, Pneumonia,
            Pneumothorax, Consolidation, Edema, Emphysema, Fibrosis, Pleural Thickening, Hernia]

# The paper's counts, as far as the pools allow. DenseNet-169 and ConvNeXt-Base are left out.
experiments:
  pcam: &pcam {labeler: siglip, gold: [10, 20, 50, 100, 500, 1000], weak: [0, 200, 1000]}
  noise_pcam: {labeler: siglip, weak: 1000}
  noise_chest: {labeler: siglip, gold: [10, 20, 50, 100], weak: 350}
  students:
    <<: *pcam
    student: [densenet121.tv_in1k, densenet201.tv_in1k, densenet264.untrained, resnet50.tv_in1k]
  filter: {<<: *pcam, student: [densenet121.tv_in1k, resnet50.tv_in1k]}
  isic: &small {labeler: siglip, gold: [10, 20, 50, 100, 250], weak: [0, 250]}
  chest: *small
  second_labeler: {<<: *small, labeler: [siglip, siglip2]}
