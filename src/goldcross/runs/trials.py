"""Which short jobs try the models of a goal, and which long jobs wait for them."""

from goldcross.jobs.graph import Jobs, Output
from goldcross.runs.plan import GRID
from goldcross.runs.planning import goals
from goldcross.stages.try_student import FEATURES

# A labeler is fetched only after the data has been checked, so no download can wait for its trial.
_AFTER_LABELERS = ("pixels", "embed", "features", "fit_train", "train")
_AFTER_STUDENTS = ("download", "fetch_labeler", *_AFTER_LABELERS)
# The job that embeds a labeler's prompts also tries the labeler on images.
_MODEL_TRIALS = ("prompts", "try_encoder", "read_embeddings", "encoder_onnx")


def trials_before(stage: str, goal: str, jobs: Jobs) -> list[Output]:
    """The trials that a job of this stage waits for, in a run toward this goal."""
    if goal == GRID:  # Planning has tried its students.
        last_stages, kind = ["train", "frozen", "assess_labelers"], None
    else:
        last_stages = [name for name, own in goals().items() if own.name == goal]
        kind = goals()[last_stages[0]].student_trial
    if stage not in _AFTER_STUDENTS:
        return []
    needed, kinds = _needed_by(last_stages, jobs), {kind}
    # Even a `fit` that trains no student may search a student's features for near-twins.
    if kind and any(own.rule == "features" for own in needed):
        kinds.add(FEATURES)
    keys = (key for key in jobs.get("try_student", ()) if key.partition("/")[0] in kinds)
    trials = [Output("try_student", key) for key in keys]
    if stage in _AFTER_LABELERS:
        trials += [own for own in needed if own.rule in _MODEL_TRIALS]
    return trials


def _needed_by(stages: list[str], jobs: Jobs) -> set[Output]:
    """The jobs of these stages, and every job that leads to one of them."""
    needed: set[Output] = set()
    waiting = [Output(stage, key) for stage in stages for key in jobs.get(stage, ())]
    while waiting:
        if (output := waiting.pop()) not in needed:
            needed.add(output)
            waiting += jobs[output.rule][output.key].upstream()
    return needed
