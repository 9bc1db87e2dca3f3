# What each job asks of the machine or the cluster. Requests grow with each attempt.

from functools import cache

from goldcross.jobs.machine import Machine, has_nvidia_card, more_memory, more_time
from goldcross.runs.trials import trials_before


def is_inside_a_job():
    """Whether this process runs rules on a node. Slurm's plugin has another that only starts it."""
    return not workflow.is_main_process and workflow.local_exec


@cache
def set_up_node():
    """Make the settings that Snakemake does not pass on to a cluster's job.

    This is called while the graph is built. Snakemake would replace settings made any earlier.
    """
    # Otherwise one failed cell would hold up its whole group.
    workflow.execution_settings.keep_going = True
    # Otherwise Slurm's plugin would start a group's cells one by one.
    workflow.group_settings.group_components = {"short": len(CELLS)}
    for name in ("cells", "gpu"):
        workflow.register_resource(name, machine().short_cells_at_once if is_inside_a_job() else 1)


def user_sizes_cells():
    """A request that the user states is for one cell, so cells must then take turns."""
    settings, name = workflow.resource_settings, name_of("train")
    stated = settings.overwrite_resources.get(name, ())
    return name in settings.overwrite_threads or any(own in stated for own in ("mem", "mem_mb"))


@cache
def machine(stage="train"):
    if PLAN.machine:
        return PLAN.machine
    cores, gpu_jobs = workflow.resource_settings.cores, workflow.global_resources.get("gpu").value
    if workflow.resource_settings.nodes and workflow.non_local_exec_or_dryrun:
        with user_errors():
            return Machine.of_cluster(cores or 1, gpu_jobs, may_share=not user_sizes_cells())
    jobs, targets = PLAN.jobs.get(stage, {}), set(map(Path, workflow.dag_settings.targets))
    # Cells that are asked for by name, as in a round of a search, share all the cores.
    named = [key for key in jobs if PLAN.metrics_file(key) in targets]
    cells = (jobs[key].demand for key in named or jobs)
    mem_mb = workflow.global_resources.get("mem_mb").value
    return Machine.local(cores or 1, gpu_jobs or 0, cells, mem_mb)


@cache
def expects_gpu():
    """Without a profile, jobs use the machine's card, unless `--resources gpu=0` is given."""
    if not workflow.is_main_process:
        return False
    stated = workflow.global_resources.get("gpu").value
    return has_nvidia_card() if stated is None else stated > 0


@cache
def trials(stage):
    """The outputs that a job of this stage waits for, so that an unfit model stops the run early."""
    if not workflow.is_main_process or PLAN.report_only:
        return []
    targets = workflow.dag_settings.targets or [workflow.default_target]
    asked = {goal.name for goal in goals().values() if name_of(goal.name) in targets}
    if name_of("all") in targets:
        asked.add(GRID if CELLS else "decide")
    found = (trial for goal in asked for trial in trials_before(stage, goal, PLAN.jobs))
    return sorted(set(map(path_of, found)))


def memory(megabytes):
    return lambda wildcards, attempt: more_memory(megabytes, attempt)


def memory_with_resamples(megabytes):
    """Each cell's resampled AUCs take 32 kB, and a job may hold a second copy."""
    return memory(megabytes + len(CELLS) // 15)


def minutes(first):
    return lambda wildcards, attempt: more_time(first, attempt)


def demand(stage, wildcards):
    whole = planned_job(stage, wildcards).demand
    return whole.divided(shard_count(wildcards)) if stage == "embed" else whole


def embedding_threads(stage):
    return lambda wildcards: machine().embedding_threads(
        demand(stage, wildcards), int(wildcards.get("shards", 1))
    )


def planned_memory(stage):
    return lambda wildcards, attempt: more_memory(
        machine().memory_mb(demand(stage, wildcards)), attempt
    )


def planned_gpu_memory(stage):
    return lambda wildcards, attempt: more_memory(
        machine().gpu_mb(demand(stage, wildcards)), attempt
    )


def planned_minutes(stage):
    return lambda wildcards, threads, attempt: more_time(
        machine().minutes(demand(stage, wildcards), threads), attempt
    )


def minutes_on_one_core(stage):
    """For a job that uses no GPU, even where the run has one."""
    core = Machine(gpu=False, cores=1, cell_threads=1)
    return lambda wildcards, attempt: more_time(core.minutes(demand(stage, wildcards), 1), attempt)


def longest_first(wildcards):
    """Long cells go first, so that none runs alone at the end. All stay below the other jobs."""
    return -1 / (1 + demand("train", wildcards).gmacs)


def cell_group(wildcards):
    return "short" if machine().cluster and machine().is_short(demand("train", wildcards)) else None


def cells_on_its_card(wildcards):
    return machine().short_cells_at_once if cell_group(wildcards) else 1


def cell_threads(wildcards):
    return machine().cell_threads // (cells_on_its_card(wildcards) if is_inside_a_job() else 1)


def for_its_job(request):
    """Snakemake would add up the GPUs of cells that run at once. So outside a group's job, its
    cells seem to take turns, and each asks for the memory of all that will share the card.
    """
    return lambda wildcards, attempt: request(wildcards, attempt) * (
        1 if is_inside_a_job() else cells_on_its_card(wildcards)
    )


def reporting_group(wildcards):
    """The jobs after the cells form one group, so that they wait in the queue only once."""
    return "reporting" if machine().cluster else None


# A group would make a job remote, and a report on finished cells has no saved plan.
REPORTING = None if PLAN.report_only else reporting_group
