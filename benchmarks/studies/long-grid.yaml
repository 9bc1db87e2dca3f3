# For the benchmark `search`: digits, on the range of gold counts that a search is meant for.
datasets:
  digits:
    builtin: digits
    split: {test: 0.3, validation: 0}

experiments:
  main:
    gold: [5, 10, 20, 35, 50, 100, 200, 350, 600]
    weak: [0, 600]
    seeds: 3

training: {min_steps: 100, max_epochs: 6}
