"""Time the commands that people run on their own images, from an empty cache."""

from contextlib import chdir
from pathlib import Path

import pandas as pd
from timing import GOLDCROSS, python, show, timed, with_memory, workflow
from user_images import KINDS, write_images, write_labels, write_tiny_model

_GOLD = 40
_USUAL_COUNTS = {"png": 2000, "jpeg": 60, "dicom": 100}


def commands(options):
    """Each command on each kind of image, at a usual size and at ten times that.

    A network's time depends on neither, and would hide all else. So tiny ones stand in.
    """
    write_tiny_model(model := Path("model").resolve())
    for kind in options.kinds or KINDS:
        columns = {}
        for count in (_USUAL_COUNTS[kind], 10 * _USUAL_COUNTS[kind]):
            labels = write_images(f"{kind}-{count}/pool", kind, count)
            with chdir(f"{kind}-{count}"):
                columns[f"{count:,} {kind}"] = dict(_each_command(labels, model))
        print(pd.DataFrame(columns).round(1).to_string(), flush=True)


def _each_command(labels, model):
    def seconds(*arguments):
        return timed(GOLDCROSS, *arguments)

    write_labels("all.csv", labels.items())
    write_labels("gold.csv", list(labels.items())[:_GOLD])
    yield "init", seconds("init", "pool", "--labels", "gold.csv")
    study = Path("study.yaml").read_text().replace("model: siglip", f"model: {model}")
    study = study.replace("    labelers:", f"    encoders: {model}\n    labelers:")
    study = study.partition("decision:")[0] + "decision: {student: test_resnet.untrained}\n"
    Path("study.yaml").write_text(study)
    yield "decide", seconds("decide", "study.yaml")
    yield "decide, with nothing to do", seconds("decide", "study.yaml")
    yield "audit", seconds("audit", "study.yaml")
    yield "next", seconds("next", "study.yaml", "batch.csv", "--count", 10)
    batch = pd.read_csv("batch.csv")
    batch.assign(label=batch.image.map(labels)).to_csv("answers.csv", index=False)
    yield "add", seconds("add", "study.yaml", "answers.csv")
    yield "fit", seconds("fit", "study.yaml")
    yield "predict", seconds("predict", "results/study/model", "pool")
    yield "evaluate", seconds("evaluate", "results/study/model", "pool", "--labels", "all.csv")
    program = f"import goldcross; goldcross.embed('pool', {str(model)!r}, resources='other')"
    yield "goldcross.embed", python("-c", program)


def first_answer(options):
    """`init` and `decide` with the default models, on pools of small images."""
    for count in options.pools:
        labels = write_images(f"{count}/pool", "png", count)
        with chdir(str(count)):
            write_labels("gold.csv", list(labels.items())[:_GOLD])
            runs = [with_memory(GOLDCROSS, "init", "pool", "--labels", "gold.csv")]
            workflow(goal="prepare")
            runs.append(with_memory(GOLDCROSS, "decide", "study.yaml"))
            again = [workflow(goal="decide") for _ in range(options.rounds)]
        times, megabytes = zip(*runs, strict=True)
        show(f"init and decide, on {count:,} images", sum(times), "s", 0)
        show("Their peak memory", max(megabytes), "MB", 0)
        show("decide, with nothing to do", again, "s", 1)
