"""Stop the run before its first long job if torch cannot compute on the GPU."""

from dataclasses import dataclass

from goldcross.base.errors import StudyError
from goldcross.base.files import write_text
from goldcross.base.logs import log
from goldcross.base.process import no_collecting
from goldcross.jobs.stage import Job

DEPENDS_ON_CODE = False


@dataclass(frozen=True)
class Spec:
    """The rule makes this itself, since it depends on the machine and not on the study."""

    asked: bool  # Whether the run asked for a GPU, or merely found one.
    time_on_cpu: str = ""
    is_short: bool = False  # A short study that did not ask for a GPU may go on without it.


def run(job: Job, spec: Spec) -> None:
    with no_collecting():
        from goldcross.base.gpu_check import USE_CPUS, gpu_problem, require_gpu

    if spec.asked:
        require_gpu()
    elif problem := gpu_problem():
        message = f"This machine has an NVIDIA card, but {problem}\n"
        if not spec.is_short:
            raise StudyError(
                f"{message}The study takes about {spec.time_on_cpu} on CPUs. {USE_CPUS}"
            )
        log.warning("%sThe study runs on the CPU, for about %s.", message, spec.time_on_cpu)
    write_text(job.output, "")
