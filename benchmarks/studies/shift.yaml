# The back-test on PneumoniaMNIST's official split, whose test images are unlike its pool.
datasets:
  pneumonia:
    images: pneumonia.npz
    labels: pneumonia.csv
    columns: {split: official}
    sample: {train: 1500, validation: 0}
    size: 32
    augment: [hflip, shift]
    labelers:
      elixr: {scores: elixr.csv}
      kad: {scores: kad.csv}

experiments:
  main: {gold: [10, 50, 200], weak: [0, 800], seeds: 1}

backtest: {linear_seeds: 12}
training: {min_steps: 100, max_epochs: 6}
