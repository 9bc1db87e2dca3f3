# The paper's experiments on small samples, with a stand-in labeler. It does not reproduce
# the paper.
extends: paper
source: ../../shared/data # Point this at a folder that holds pcam, isic2019 and nih_cxr14.
labeler: siglip
shrink: 300

# The settings below keep the study to about an hour on two cores.
datasets:
  pcam: {size: 48}
  isic: {size: 32}
  chest: {size: 32}

experiments:
  pcam: {gold: [10, 20, 50, 100, all], weak: [0, 10000, 50000]}
  noise_pcam: {gold: [10, 100]}
  noise_chest: {gold: [10, 100], seeds: 2}
  students: &students
    student: [densenet121.tv_in1k, densenet201.tv_in1k, densenet264.untrained, resnet50.tv_in1k]
    gold: [10, 20, 50, 100]
    weak: [0, 50000]
    seeds: 2
  filter: {<<: *students, student: densenet121.tv_in1k, seeds: 3}
  isic: &coarse {gold: [10, 50, 100], weak: [0, 50000]}
  chest: *coarse
  second_labeler: *coarse

training: {max_epochs: 10}
