# What the rule `gpu_check` is told, and the partition and card that GPU jobs get.

from goldcross.jobs.duration import duration, seconds_on_cpu
from goldcross.stages import gpu_check

# Where no GPU was asked for, a study this short may fall back to the CPU. It says that it does.
LONGEST_FALLBACK_SECONDS = 3600


def gpu_check_spec():
    if machine().gpu:
        return canonical(plain(gpu_check.Spec(asked=True)))
    targets = workflow.dag_settings.targets
    stages = ["embed", "features"]
    if name_of("fit") in targets:
        stages.append("fit_train")
    elif not any(name_of(goal.name) in targets for goal in goals().values()):
        stages.append("train")
    demands = [job.demand for stage in stages for job in PLAN.jobs.get(stage, {}).values()]
    seconds = seconds_on_cpu(demands, machine().cores)
    is_short = seconds <= LONGEST_FALLBACK_SECONDS
    return canonical(plain(gpu_check.Spec(False, duration(seconds), is_short)))


def place_gpu_jobs():
    """`gpu_partition` is a default resource, so a user's --set-resources does not replace it."""
    stated = workflow.resource_settings.overwrite_resources
    for stage in GPU_STAGES:
        resources = getattr(rules, stage).rule.resources
        if "gpu_partition" in resources and "slurm_partition" not in stated.get(name_of(stage), ()):
            resources["slurm_partition"] = resources["gpu_partition"].with_name("slurm_partition")
    # The check must get the kind of card that the cells get.
    for name, value in rules.train.rule.resources.items():
        if name.startswith("slurm_") or name in ("gpu_model", "gres", "constraint"):
            rules.gpu_check.rule.resources[name] = value


if workflow.global_resources.get("gpu").value:
    place_gpu_jobs()

# The shards do the work of `embed`, so they get whatever the user has set for that rule.
for name, value in rules.embed.rule.resources.items():
    rules.embed_shard.rule.resources[name] = value
