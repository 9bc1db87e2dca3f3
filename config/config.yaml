# The defaults of the keys that `--config` sets. config/README.md describes them under
# "Keys of a run". The other files in this folder are the built-in studies.
study: quickstart
resources: resources
keep_results: false
checkpoint_minutes: 5
cuda: eager
