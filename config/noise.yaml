# What label noise does to a model, and when wrong labels can be found. It downloads nothing.
# x is standard normal, and the true posterior is sigmoid(slope * x).
testbed:
  draws: 400000
  slope: 1.653  # A Bayes risk of 0.251.
  flips: [[0.2, 0.2], [0.1, 0.3]]  # A true 0 to 1, and a true 1 to 0.
  # For confident learning: Bayes risks from 0.04 to 0.35, and the share of labels to flip.
  slopes: [13.73, 6, 3.5, 2.3, 1.653, 1.2, 0.83]
  planted: 0.2
