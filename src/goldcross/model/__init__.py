"""The model that `fit` makes: its choice, training, card and export, and its use."""
