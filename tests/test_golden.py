"""What counts as a change of code, and that no result moves without a new version."""

import shutil

import golden
import pytest
from helpers import edit

from goldcross.base.files import read_json
from goldcross.base.plugins import plugin_names
from goldcross.jobs import code, locks, versions
from goldcross.labeling.methods import method_names

ONE_CELL = "spots/fair/gold-only"
LOSS = "binary_cross_entropy_with_logits(logits, targets, weights)"


def test_the_record_of_the_code_is_current():
    assert read_json(versions.RECORD_FILE) == golden.code_record(), "Run `make versions`."


def test_no_golden_output_has_moved():
    recorded, outputs = read_json(golden.GOLDEN_FILE), golden.golden_outputs()
    assert golden.moved_without_a_version(recorded, outputs) == [], "Raise the stage's VERSION."
    assert {name: own["versions"] for name, own in outputs.items()} == {
        name: own["versions"] for name, own in recorded.items()
    }, "Run `make versions`."
    covered = {name for own in outputs.values() for name in own["versions"]}
    assert covered == golden.code_record().keys(), "Add a job of that stage to tests/golden.py."


def test_a_changed_loss_is_recorded_only_with_a_new_version(tmp_path, monkeypatch):
    from goldcross.stages import train
    from goldcross.training import loop

    def smoothed_loss(logits, targets, *others, usual=loop.batch_loss):
        return usual(logits, 0.05 + 0.9 * targets, *others)

    monkeypatch.setattr(loop, "batch_loss", smoothed_loss)
    shutil.copy(golden.GOLDEN_FILE, tmp_path)
    monkeypatch.setattr(golden, "GOLDEN_FILE", tmp_path / "golden.json")
    monkeypatch.setattr(golden, "RECORD_FILE", record := tmp_path / "versions.json")
    with pytest.raises(SystemExit, match=rf"recorded:\n  train, for {ONE_CELL}\S+\nIf"):
        golden.record(golden.golden_outputs(only=ONE_CELL))
    assert not record.exists()

    monkeypatch.setattr(train, "VERSION", train.VERSION + 1)
    golden.record(golden.golden_outputs(only=ONE_CELL))
    assert read_json(record)["train"]["version"] == train.VERSION


def test_a_new_version_excuses_only_the_jobs_whose_inputs_it_moved():
    def job(version, number, *inputs):
        return {"versions": {"own": version}, "inputs": inputs, "exact": "", "numbers": [number]}

    recorded = {"score": job(1, 0), "train": job(1, 0, "score")}
    both_moved = {"score": job(2, 1), "train": job(1, 1, "score")}
    assert golden.moved_without_a_version(recorded, both_moved) == []
    assert golden.moved_without_a_version(recorded, both_moved | {"score": job(2, 0)}) == ["train"]


def test_only_the_recorded_code_is_known_by_its_version():
    recorded = read_json(versions.RECORD_FILE)["train"]
    version, known = recorded["version"], recorded["hash"]

    def identity(*own):
        return versions.identities({"train": versions.Code(*own)})["train"]

    assert identity(known, version) == f"version {version}"
    assert identity("edited", version) == "edited"
    assert identity(known, version + 1) == known


@pytest.fixture
def package(tmp_path, monkeypatch):
    """A copy of the package, which the hashes are read from."""
    copy = tmp_path / "goldcross"
    shutil.copytree(code.PACKAGE, copy, ignore=shutil.ignore_patterns("__pycache__"))
    monkeypatch.setattr(code, "PACKAGE", copy)
    code._file_of.cache_clear()
    yield copy
    code._file_of.cache_clear()


def hashes():
    modules = [f"stages.{name}" for name in plugin_names("goldcross.stages")]
    modules += [f"labeling.methods.{name}" for name in method_names()]
    return {module.rpartition(".")[2]: code.code_hash(module) for module in modules}


@pytest.fixture(scope="module")
def unedited():
    return hashes()


@pytest.fixture
def changed(unedited, package):
    """Call it once, after the edits. It returns the stages and methods whose hashes differ."""
    return lambda: {name for name, own in hashes().items() if own != unedited[name]}


def append(path, text):
    path.write_text(path.read_text() + text)


def test_edits_that_decide_no_result_change_no_hash(package, changed):
    losses = package / "training/losses.py"
    edit(losses, "    if not mixing", "    # A comment.\n\n    if not mixing")
    edit(losses, '"""The weighted', '"""Return the weighted')
    edit(losses, '"""Binary', '"""The binary')
    edit(losses, LOSS, LOSS.replace(", ", ",\n    "))
    append(losses, "\nif TYPE_CHECKING:\n    from goldcross.report.results import Results\n")
    append(package / "stages/train.py", "\n\ndef plan_more(planner):\n    return 1\n")
    shutil.copy(package / "labeling/methods/soft.py", package / "labeling/methods/softer.py")
    assert changed() == set()


@pytest.mark.parametrize("file", ["training/losses.py", "report/templates/card.md"])
def test_the_last_runs_hashes_are_reused_until_any_byte_changes(package, monkeypatch, file):
    monkeypatch.chdir(package.parent)
    before = code.source_fingerprint()
    assert locks.recorded_code(before) == {}
    locks.record_code({"train": "recorded"}, before)
    assert locks.recorded_code(code.source_fingerprint()) == {"train": "recorded"}
    append(package / file, "\n")
    assert locks.recorded_code(code.source_fingerprint()) == {}
    locks.record_code({"train": "hashed during the edit"}, before)
    assert locks.recorded_code(before) == {}


def test_a_changed_loss_changes_the_stages_that_train(package, changed):
    edit(package / "training/losses.py", LOSS, f"{LOSS} ** 2")
    assert {"train", "fit_train"} <= (found := changed())
    assert found.isdisjoint(["images", "labels", "pixels", "embed", "score", "weak_labels", "soft"])


def test_a_module_that_is_imported_only_for_type_checks_does_not_count(package, changed):
    append(package / "labeling/labeler.py", "\nEDITED = True\n")
    assert "weak_labels" in (found := changed())
    assert found.isdisjoint(["train", *method_names()])


def test_a_method_counts_for_itself_and_the_methods_that_import_it(package, changed):
    append(package / "labeling/methods/relabel.py", "\nEDITED = True\n")
    assert changed() == {"relabel", "probe"}


@pytest.mark.parametrize(
    ("file", "stage"),
    [
        ("report/figures/new.py", "figures"),
        ("report/templates/new.html", "report"),
        ("report/templates/figures.mplstyle", "figures"),
    ],
)
def test_a_file_that_is_loaded_by_its_name_counts(package, changed, file, stage):
    (package / file).write_text('"""A caption."""\n')
    assert stage in (found := changed())
    assert "train" not in found
