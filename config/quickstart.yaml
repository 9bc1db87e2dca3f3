# The demo, in which SigLIP labels handwritten digits. It is sized to finish within a quarter of an
# hour on two CPU cores.
datasets:
  digits:
    builtin: digits
    split: {test: 0.3, validation: 0}
    sample: {train: 520, test: 300}

experiments:
  main:
    labeler: siglip
    student: resnet18.a1_in1k
    gold: [10, 20, 50, 100]
    weak: [0, 400]
    seeds: 3

# On digits, this learning rate converges in half the default number of steps.
# See "Enough steps" in docs/reference/performance.md.
training: {learning_rate: 0.01, min_steps: 100}
