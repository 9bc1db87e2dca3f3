"""The study file: what it may say, and the data sets, labelers and cells that it names."""
