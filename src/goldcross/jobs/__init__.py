"""What all stages share: the graph of jobs, code versions, resources, locks and the runner."""
