"""One module per stage of the workflow. Each has a `Spec`, a `plan` and a `run`."""
