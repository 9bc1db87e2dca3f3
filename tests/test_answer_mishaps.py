"""Interrupts, kills, full disks and closed pipes under the commands other than `run`."""

import json
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from helpers import ROOT, STUDENT, edit, launch, start, wait_for, write_embeddings, write_project

pytestmark = pytest.mark.mishaps

STUDY = f"""\
datasets:
  spots:
    images: photos
    labels: gold.csv
    size: 16
    encoders: {{embeddings: colours.npz}}
    labelers: {{vendor: {{scores: scores.csv, threshold: 0.105}}}}
decision: {{student: {STUDENT}, method: merge}}
"""
RESULTS = Path("results/own")
JOBS = {"decide": "decide_page", "fit": "fit_export", "audit": "audit_page"}
FILES = {"decide": ["decision*"], "fit": ["model", "fit.txt"], "audit": ["audit*"]}
TITLES = {"decide": "Page: ", "fit": "Model: ", "audit": "Gallery: "}

# The moments of a mishap, as patterns for mishap_hook.py.
IMPORTING = r"import goldcross\.model\.head_export"
WRITING = r"open \S*\.partial-\S*(methods\.csv|README\.md|flips\.csv) "
REPLACING = rf"os\.rename \S+ {RESULTS}/(decision\.html|model|audit\.txt)$"

# The whole project moves to a disk of its own, and back afterwards.
ON_A_SMALL_DISK = """
disk=$(mktemp -d) here=$PWD
mount -t tmpfs -o size=64m tmpfs $disk && cp -a . $disk && cd $disk || exit 99
"$@"
status=$?
rm -f filler && find "$here" -mindepth 1 -delete && cp -a . "$here"
cd / && umount $disk && rmdir $disk
exit $status
"""


def goldcross(command, *options, check=True):
    return launch("goldcross", command, "own.yaml", "--cores", "1", *options, check=check)


@pytest.fixture(scope="module")
def answered(tmp_path_factory):
    folder = tmp_path_factory.mktemp("answered")
    write_project(folder, labelled=24, unlabelled=24)
    write_embeddings(folder)
    (folder / "own.yaml").write_text(STUDY)
    launch("goldcross", "run", "own.yaml", "--cores", "1", *JOBS, cwd=folder)
    return folder


@pytest.fixture(autouse=True)
def own_copy(answered, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(answered, tmp_path / "project"))


def files_of(command):
    entries = [path for pattern in FILES[command] for path in RESULTS.glob(pattern)]
    paths = [*entries, *(path for entry in entries for path in entry.rglob("[!.]*"))]
    return {str(path.relative_to(RESULTS)): path.read_bytes() for path in paths if path.is_file()}


def with_mishap(words, stage, event, action):
    """Run `goldcross WORDS`, and strike the stage's job at the event."""
    prefix = []
    if action == "fill":
        prefix = ["unshare", "--map-root-user", "--mount"]
        if not shutil.which("unshare") or launch(*prefix, "true", check=False).returncode:
            pytest.skip("needs a mount namespace, for a small disk")
        prefix += ["sh", "-c", ON_A_SMALL_DISK, "sh"]
    # The folder stays, because the job of a killed launcher goes on using it.
    hook = tempfile.mkdtemp(dir=Path.cwd().parent)
    shutil.copy(ROOT / "tests/mishap_hook.py", Path(hook, "sitecustomize.py"))
    path = os.pathsep.join(filter(None, [hook, os.environ.get("PYTHONPATH")]))
    settings = f"MISHAP={json.dumps([stage, event, action])}", f"STRUCK={hook}/struck"
    command = "env", f"PYTHONPATH={path}", *settings, "goldcross", *words
    done = launch(*prefix, *command, check=False, start_new_session=True)
    assert Path(hook, "struck").exists(), done.stderr
    assert done.returncode
    assert "Traceback" not in done.stderr, done.stderr
    return done


def mishap_in_last_job(command, event, action):
    done = with_mishap([command, "own.yaml", "--cores", "1"], JOBS[command], event, action)
    assert TITLES[command] not in done.stdout
    assert action != "fill" or "Free some disk" in done.stderr
    return done


def rename_dataset():
    edit(Path("own.yaml"), "spots:", "moles:")


def test_a_model_outlasts_each_mishap_and_a_renamed_data_set():
    old = files_of("fit")
    rename_dataset()
    interrupted = mishap_in_last_job("fit", IMPORTING, "SIGINT group")
    assert files_of("fit") == old
    assert "model, so it may be out of date" in interrupted.stderr
    for action in ("SIGKILL group", "fill"):
        mishap_in_last_job("fit", WRITING, action)
        assert files_of("fit") == old

    printed = goldcross("fit").stderr
    new = files_of("fit")
    assert b"moles" in new.pop("fit.txt")
    models = old.keys() - {"fit.txt"}
    assert new.keys() == models | {name.replace("spots", "moles") for name in models}
    assert all(new[name] == old[name] for name in models)
    assert f"no part of this fit: {RESULTS.absolute()}/model/spots" in printed
    assert not [*RESULTS.rglob(".partial-*"), *RESULTS.glob(".incoming-*")]


@pytest.mark.parametrize(
    ("command", "actions"),
    [("decide", ["SIGINT group", "fill"]), ("audit", ["SIGTERM group", "fail", "fill"])],
)
def test_an_answer_is_old_or_new_as_a_whole_and_never_stale(command, actions):
    old = files_of(command)
    rename_dataset()
    for action in actions:
        mishap_in_last_job(command, WRITING, action)
        assert files_of(command) == old

    mishap_in_last_job(command, REPLACING, "SIGKILL group")
    new = files_of(command)
    assert new.keys() == {name.replace("spots", "moles") for name in old}
    assert not [name for name in new if b"spots" in new[name]]

    # Nothing of Snakemake's now says that the answer in place is another study's.
    edit(Path("own.yaml"), "moles:", "spots:")
    shutil.rmtree(".snakemake")
    assert "spots" in goldcross(command).stdout
    assert files_of(command) == old


def test_the_job_of_a_killed_launcher_finishes_its_answer_which_an_edit_back_replaces():
    old = files_of("audit")
    rename_dataset()
    mishap_in_last_job("audit", WRITING, "SIGKILL launcher")
    wait_for(lambda: "moles" in (RESULTS / "audit.txt").read_text(), seconds=120)
    edit(Path("own.yaml"), "moles:", "spots:")
    goldcross("audit")
    assert files_of("audit") == old


def test_a_deleted_file_is_made_again_also_when_asked_for_by_its_path():
    (RESULTS / "audit/notes.txt").write_text("mine")
    old = files_of("audit")
    assert (
        "rule audit_page:"
        not in goldcross("run", "-n", "--verbose", "--until", "audit_page").stdout
    )
    (RESULTS / "audit/flips.csv").unlink()
    goldcross("audit")
    assert files_of("audit") == old
    (RESULTS / "audit.csv").unlink()
    launch("goldcross", "run", "own.yaml", str(RESULTS / "audit.csv"), "--cores", "1")
    assert files_of("audit") == old


@pytest.mark.parametrize(
    ("words", "event"),
    [
        ("decide own.yaml", r"open \S*own\.yaml"),
        ("prepare small.yaml", r"open \S*small\.yaml"),
        ("report small.yaml", r"open \S*small\.yaml"),
        ("search small.yaml", r"open \S*small\.yaml"),
        ("status small.yaml", r"open \S*small\.yaml"),
        (f"predict {RESULTS}/model/spots photos --embeddings colours.npz", r"open \S*secret"),
        ("init photos --labels gold.csv", r"open \S*secret"),
    ],
)
def test_ctrl_c_at_the_start_of_a_command_is_quiet(words, event):
    assert not with_mishap(words.split(), "", event, "SIGINT group").stdout
    assert not Path("study.yaml").exists()


@pytest.mark.parametrize("words", ["decide own.yaml", "prepare small.yaml"])
def test_a_disk_that_is_full_at_the_start_is_named(words):
    old = files_of("decide")
    assert "Free some" in with_mishap(words.split(), "", r"open \S*gold\.csv", "fill").stderr
    assert files_of("decide") == old


def test_an_answer_printed_to_a_closed_pipe_or_a_full_disk_ends_without_a_traceback():
    command = "goldcross", "fit", "own.yaml"
    reader, writer = os.pipe()
    os.close(reader)
    process = start(*command, stdout=writer)
    os.close(writer)
    assert "BrokenPipe" not in process.communicate()[1]
    if not os.path.exists("/dev/full"):
        pytest.skip("needs /dev/full")
    with open("/dev/full", "w") as full:
        done = launch(*command, stdout=full, check=False)
    assert done.returncode
    assert "Traceback" not in done.stderr
    assert "Free some disk" in done.stderr
