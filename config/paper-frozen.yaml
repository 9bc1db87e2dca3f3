# The paper's experiments with a linear head on each student's frozen features, which needs no
# cluster. The paper fine-tunes its students, so this study does not reproduce it.
extends: paper

experiments:
  pcam: &frozen {recipe: frozen, seeds: 20}
  noise_pcam: *frozen
  noise_chest: *frozen
  students: *frozen
  filter: *frozen
  isic: *frozen
  chest: *frozen
  second_labeler: *frozen
