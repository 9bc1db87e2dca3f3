executor: slurm

# Fill these in, unless your cluster's defaults will do. Nothing else needs an edit.
default-resources:
  slurm_account: ""
  slurm_partition: ""
  # gpu_partition: gpu  # If GPUs have a partition of their own. Every GPU job goes there.

jobs: 100 # In the queue at once.
cores: 4 # For each job. On a GPU, this many short cells share the job's card.
local-cores: 2 # For downloads, on this host.

# A limit per job, so a group of cells asks for one GPU. `--resources gpu=0` uses CPUs.
resources: {gpu: 1}
set-resource-scopes: {gpu: local}
group-components: {short: 12}

retries: 3
keep-going: true
keep-incomplete: true # Or one failed cell would take the finished ones of its group with it.
latency-wait: 60
slurm-requeue: true
