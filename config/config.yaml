# The study that runs when none is named. README.md in this folder describes the other keys that
# this file and `--config` can set, under "Keys of a run". The YAML files here are built-in studies.
study: quickstart
