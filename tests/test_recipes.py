"""Follow the recipes of docs/development.md in a copy of the checkout, and run what they add."""

import re
import shutil
import threading
import tomllib
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, copy_checkout, edit, launch, picture, save_picture, write_clip

from goldcross.base.files import checksum, read_json
from goldcross.jobs.versions import current_code, identities

PAGE = (ROOT / "docs/development.md").read_text()
RESULTS = Path("results/flowers")
STUDY = "flowers.yaml"


def recipes():
    """For each recipe, the lines of each code block by the path that its first line names."""
    sections = re.findall(r"^### Add a ([^\n]+)(.*?)(?=^##|\Z)", PAGE, re.DOTALL | re.MULTILINE)
    block = re.compile(r"^```\w+\n(?:#|---) (\S+)\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return {name: dict(block.findall(text)) for name, text in sections}


def apply(recipe):
    for name, text in recipe.items():
        if (path := Path(name)).exists():  # The block is a diff that only adds lines.
            lines = text.splitlines(keepends=True)
            old = "".join(line[1:] for line in lines if line.startswith(" "))
            edit(path, old, "".join(line[1:] for line in lines))
        else:
            path.write_text(text)


def test_each_recipe_is_one_file_and_a_command_is_four():
    files = {name: len(recipe.keys() - {STUDY}) for name, recipe in recipes().items()}
    single = dict.fromkeys(["method", "student", "labeler", "data set", "figure"], 1)
    assert files == single | {"command with its stage": 4}


def test_the_page_lists_the_layers_that_the_linter_checks():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    table = PAGE.partition("| Layer |")[2].partition("\n\n")[0]
    layers = project["tool"]["importlinter"]["contracts"][0]["layers"]
    assert re.findall(r"^\| `(\w+)`", table, re.MULTILINE) == layers


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    copy_checkout(tmp_path)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "src"))


@pytest.fixture
def mirror(tmp_path):
    """The address of a server that has flowers.zip."""
    rng = np.random.default_rng(0)
    for number in range(120):
        path = tmp_path / "flowers" / ["rose", "tulip"][number % 2] / f"{number}.png"
        save_picture(path, picture(rng, 40 * (number % 2)))
    shutil.make_archive(tmp_path / "flowers", "zip", tmp_path / "flowers")
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def planned_specs(stage):
    jobs = read_json(RESULTS / "work/plan.json")["jobs"][stage]
    return {key: job["spec"] for key, job in jobs.items()}


def stand_in_for_the_hub():
    """Put random weights where the catalog's new models would be fetched to."""
    import timm
    from safetensors.torch import save_model

    ((labeler, labeler_spec),) = planned_specs("fetch_labeler").items()
    assert "vinid/plip" in labeler_spec
    Path("resources/labelers").mkdir()
    write_clip(Path("resources/labelers", labeler))
    ((student, job),) = read_json(RESULTS / "work/plan.json")["jobs"]["fetch_student"].items()
    assert job["size"] == 22 * 10**6
    (folder := Path("resources/students", student)).mkdir(parents=True)
    save_model(timm.create_model("resnet10t"), str(folder / "model.safetensors"))
    (folder / "revision.txt").write_text("timm/resnet10t.c3_in1k@0")


@pytest.mark.slow
def test_the_recipes_work(checkout, mirror):
    steps = recipes()
    method = steps.pop("method")
    for recipe in steps.values():
        apply(recipe)
    builtin, archive = Path(*steps["data set"]), Path("flowers.zip")
    edit(builtin, "https://example.org", mirror)
    edit(builtin, "ITS_SIZE", str(archive.stat().st_size))
    edit(builtin, "ITS_CHECKSUM", checksum(archive))
    # The default encoders would be downloaded, so the labeler's stand-in is the only one.
    edit(Path(STUDY), "builtin: flowers", "builtin: flowers, encoders: plip")
    study = Path(STUDY).read_text()

    Path(STUDY).write_text(study.replace("smooth", "merge"))
    assert "flowers: 60 tulip" in launch("goldcross", "count", STUDY).stdout
    cells_before = planned_specs("train")

    apply(method)
    stand_in_for_the_hub()
    Path(STUDY).write_text(study.replace("method: smooth", "method: [merge, smooth]"))
    launch("goldcross", "run", STUDY, "all", "decide")
    assert cells_before.items() < planned_specs("train").items()
    assert "smooth" in (RESULTS / "tables/cells.csv").read_text()
    assert any("smooth" in path.read_text() for path in RESULTS.glob("decision/*.csv"))
    assert "The test AUC of every cell" in (RESULTS / "report.html").read_text()

    # No recipe has changed the identity of any code that has a version.
    versioned = identities({name: own for name, own in current_code().items() if own.version})
    assert versioned.items() < read_json(RESULTS / "state/study.json")["code"].items()
