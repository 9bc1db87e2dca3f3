# A simulation of what label noise does to a model, and of when wrong labels can be found. It
# downloads nothing. The feature x is standard normal, and the true probability of class 1 is
# sigmoid(slope * x). docs/method/noise.md explains it.
testbed:
  draws: 400000
  slope: 1.653  # This gives a Bayes risk, the lowest possible error rate, of 0.251.
  # Each pair gives how often a true 0 is labelled 1, and how often a true 1 is labelled 0.
  flips: [[0.2, 0.2], [0.1, 0.3]]
  # Confident learning is tested at these slopes, which give Bayes risks from 0.04 to 0.35.
  slopes: [13.73, 6, 3.5, 2.3, 1.653, 1.2, 0.83]
  planted: 0.2  # The share of labels that are flipped for it to find.
