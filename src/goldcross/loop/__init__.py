"""The labelling loop: which image an expert sees next, and how their answers come back."""
