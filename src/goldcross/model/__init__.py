"""An exported model: its files, and how to predict with it. This needs no torch."""
