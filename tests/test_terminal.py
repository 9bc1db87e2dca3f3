"""What the `goldcross` command prints, on a terminal and off it."""

import logging
import os
import re
import signal
import sys
from functools import partial
from pathlib import Path

import pytest
from helpers import SMALL_STUDY, edit, launch, start, wait_for, write_embeddings, write_project
from rich.console import Console

from goldcross.base.logs import log
from goldcross.runs import display, terminal
from goldcross.runs.display import JobProgress, WatchedJob

MOST_LINES = 40
LONG_TEXT = "\n".join(f"line {number}" for number in range(100))
SNAKEMAKES_LOG = logging.getLogger("snakemake.logging")


@pytest.fixture
def quiet(tmp_path, monkeypatch, capsys):
    """A run that has started its two jobs. Its streams stay pytest's."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(terminal, "_redirect_inherited_output", lambda log: None)
    monkeypatch.setattr(SNAKEMAKES_LOG, "filters", [])
    monkeypatch.setattr(log, "handlers", [])
    opened = terminal.QuietTerminal(Path("snakemake.log"))
    opened.start(
        "Four\nlines\nof\noutlook", {n: WatchedJob("train", Path(f"{n}.log")) for n in (0, 1)}
    )
    yield opened
    opened.stop()
    opened._log.close()


def snakemake_logs(message="", level=logging.INFO, **extra):
    SNAKEMAKES_LOG.filter(logging.makeLogRecord({"msg": message, "levelno": level, **extra}))


def finish_with_warnings(number, warnings):
    lines = (f"2027-01-01 00:00:00 goldcross WARNING {warning}\n" for warning in warnings)
    Path(f"{number}.log").write_text("".join(lines))
    snakemake_logs(event="job_finished", job_id=number)


def printed(capsys):
    text = "".join(capsys.readouterr())
    assert len(text.splitlines()) <= MOST_LINES
    return text


def test_a_long_answer_keeps_its_start_and_its_end(quiet, capsys):
    finish_with_warnings(0, [f"Warning {number}\n{LONG_TEXT}" for number in range(9)])
    quiet.say(f"\nThe verdict\n{LONG_TEXT}\nA caution", stream=sys.stdout, whole=Path("answer.txt"))
    quiet.say("\nReport: report.html", stream=sys.stdout)
    text = printed(capsys)
    for part in ("The verdict", "The whole text is in answer.txt", "A caution", "More warnings"):
        assert part in text


def test_a_jobs_warning_is_shown_once(quiet, capsys):
    for number in (0, 1):
        finish_with_warnings(number, ["Warning: all the weak labels are the same."])
    assert printed(capsys).count("all the weak labels are the same") == 1


def test_many_long_failures_each_keep_their_cause_and_their_log(quiet, capsys):
    finish_with_warnings(0, [f"Warning {number}\n{LONG_TEXT}" for number in range(9)])
    quiet.report_failures(
        {f"cause {n}\n{LONG_TEXT}": Path(f"{n}.log") for n in range(5)}, done=False
    )
    text = printed(capsys)
    assert all(f"Error: cause {n}\n" in text and f"Log: {n}.log\n" in text for n in range(3))
    assert "2 more errors" in text


def test_snakemakes_own_error_is_shown_with_its_log(quiet, capsys):
    snakemake_logs(f"MissingInputException\n{LONG_TEXT}", logging.ERROR)
    quiet.report_failures({}, done=False)
    assert re.search(
        r"Error: MissingInputException.*Log: snakemake.log", printed(capsys), re.DOTALL
    )


@pytest.mark.parametrize(
    ("ending", "expected"),
    [
        ("died with <Signals.SIGKILL: 9>.", r"train was ended by SIGKILL.\n.*memory.*\nLog: 1.log"),
        ("returned non-zero exit status 139.", r"train was ended by SIGSEGV.\nLog: 1.log"),
        ("died with <Signals.SIGINT: 2>.", r"outlook\n\nThe run has stopped"),
    ],
)
def test_a_job_that_a_signal_ended_is_described_in_plain_words(quiet, capsys, ending, expected):
    snakemake_logs(f"RuleException:\nCommand 'python' {ending}", logging.ERROR)
    snakemake_logs("Error in rule train", logging.ERROR, event="job_error", jobid=1)
    quiet.report_failures({}, done=False)
    assert re.search(expected, printed(capsys))


def test_the_display_shows_the_stage_the_count_and_the_time_left(tmp_path, monkeypatch):
    jobs = [WatchedJob("train", tmp_path / f"{number}.log") for number in range(2)]
    progress = JobProgress(dict(enumerate([*jobs, WatchedJob("report", None)])))

    def drawn(seconds, step=None):
        monkeypatch.setattr(display.time, "monotonic", lambda: seconds)
        if step:
            jobs[0].log.write_text(f"step: {step} of 100, 0:00:01 left\n")
        console = Console(width=80, color_system=None)
        with console.capture() as capture:
            console.print(display._table(progress.bars()))
        return " ".join(re.sub("[━╸╺-]", "", capture.get()).split())

    jobs[0].started = 0
    assert drawn(30) == drawn(60, step=1) == "train 0 of 2 all jobs 0 of 3"
    # A step takes a second. The minute that the job took to start does not count yet.
    assert drawn(79, step=20) == "train 0 of 2 about 3 min left all jobs 0 of 3"
    jobs[0].is_finished, jobs[1].started = True, 300
    assert drawn(300) == "train 1 of 2 about 5 min left all jobs 1 of 3"
    jobs[1].is_finished = True
    assert drawn(600) == "all jobs 2 of 3"


def goldcross(*arguments, check=True):
    done = launch("goldcross", *arguments, check=check)
    assert check or done.returncode
    return done.stdout + done.stderr


def briefly(*arguments, check=True):
    text = goldcross(*arguments, check=check)
    assert len(text.splitlines()) <= MOST_LINES, text
    assert "\x1b" not in text
    return text


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_dry_run_of_the_paper_is_brief(folder):
    assert "train 1,131" in briefly("run", "paper", "-n")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("-n --verbose", "rule testbed:"),
        ("--dag", "digraph"),
        ("--list-rules", "fit_train"),
        ("--unlock", "Unlocked"),
    ],
)
def test_snakemakes_own_listings_are_printed(folder, options, expected):
    assert expected in goldcross("run", "noise", *options.split())


@pytest.mark.parametrize(
    ("option", "expected"),
    [("--no-such-option", "--no-such-option"), ("no-file.txt", "no-file.txt")],
)
def test_a_bad_option_or_target_is_named(folder, option, expected):
    assert expected in briefly("run", "noise", "-n", option, check=False).partition("rror")[2]


@pytest.fixture
def study(folder):
    write_project(Path())
    write_embeddings(Path())
    grid = SMALL_STUDY.replace("gold: 8", "gold: [8, 30]").replace("seeds: 2", "seeds: 1")
    grid = grid.replace("size: 16", "size: 16\n    encoders: {embeddings: colours.npz}")
    Path("small.yaml").write_text(grid.replace("min_steps: 150", "min_steps: 2, max_epochs: 1"))
    return Path("small.yaml")


@pytest.mark.slow
def test_each_command_is_brief(study):
    edit(study, "threshold: 0.105", "threshold: 0.07")  # Nearly all weak labels are then positive.
    assert "Warning: labeler 'vendor'" in briefly("search", study)
    assert "report.html" in briefly("run", study)
    assert "rule report:" in Path("results/small/logs/snakemake.log").read_text()
    assert "decision.html" in briefly("decide", study)
    assert "Model: " in briefly("fit", study)

    next(Path("resources/pixels").glob("*.npy")).write_text("damaged")
    failure = briefly("run", study, "--forcerun", "gallery", check=False)
    assert re.search(r"Error: resources/pixels/.*\nLog: results/small/logs/gallery.log", failure)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("sent", "expected"),
    [(signal.SIGKILL, "testbed was ended by SIGKILL"), (signal.SIGINT, "The run has stopped.")],
)
def test_a_killed_job_and_ctrl_c(folder, sent, expected):
    import psutil

    # A shell makes its background jobs ignore Ctrl-C, and pytest may be one of them.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    run = start("goldcross", "run", "noise", start_new_session=True, preexec_fn=heed)
    wait_for(Path("results/noise/logs/testbed.log").exists, run)
    if sent == signal.SIGINT:
        os.killpg(run.pid, sent)
    else:
        psutil.Process(run.pid).children(recursive=True)[-1].kill()
    text = "".join(run.communicate())
    assert run.returncode
    assert expected in text
    assert "Exception" not in text
