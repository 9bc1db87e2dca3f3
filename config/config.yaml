# This file only selects a study. config/README.md describes these keys, and the study file.
study: quickstart
resources: resources
keep_results: false
checkpoint_minutes: 5
cuda: eager
