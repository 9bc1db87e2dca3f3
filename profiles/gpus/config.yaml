# A workstation with one CUDA GPU or several. Each cell waits for room on the emptiest card.
cores: all
resources: {gpu: 32} # The most jobs on the cards at once; cores and memory may allow fewer.
retries: 2 # Each asks for half as much again of a card.
keep-going: true
