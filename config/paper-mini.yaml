# The paper's experiments on MedMNIST at 64 pixels, small enough for one workstation.
# The data are not the paper's, so this study does not reproduce it.
extends: paper

datasets:
  pcam: ~
  isic: ~
  pneumonia: {builtin: pneumoniamnist}
  derma: {builtin: dermamnist}
  chest: {builtin: chestmnist, sample: {train: 10000, validation: 1000, test: 5000}}

experiments:
  pcam: {dataset: pneumonia, gold: [10, 20, 50, 100, 500, all], weak: [0, 400, 4000]}
  noise_pcam: {dataset: pneumonia, gold: [10, 50, 500], weak: 4000}
  noise_chest: {gold: [10, 50, 500], weak: 4000}
  students: &students {dataset: pneumonia, gold: [10, 20, 50, 100, 500], weak: [0, 4000]}
  filter: *students
  isic: &derma {dataset: derma, gold: [10, 20, 50, 100, 250, 1000], weak: [0, 400, 4000]}
  chest: {gold: [10, 20, 50, 100, 250, 1000], weak: [0, 400, 4000]}
  second_labeler: *derma
