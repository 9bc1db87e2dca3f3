"""The pins, and the versions of Python that the project names."""

import ast
import tomllib
from importlib.metadata import version

import pytest
import yaml
from helpers import ROOT, launch
from imports import follow
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())
PYTHON = (ROOT / ".python-version").read_text().strip()
# What runs on a GPU image with Python 3.12, no Snakemake and no network.
GPU_ENTRY_POINTS = [
    *("tests/conftest.py", "tests/test_training.py", "tests/test_cuda_graphs.py"),
    *("benchmarks/run.py", "benchmarks/grid.py", "benchmarks/baselines/train.py"),
    "benchmarks/gpu_check.py",
]


def by_name(lines):
    return {canonicalize_name(each.name): each for each in map(Requirement, lines)}


PINS = by_name((ROOT / "pins.txt").read_text().splitlines())


def pinned_version(name):
    (specifier,) = PINS[name].specifier
    assert specifier.operator == "=="
    return specifier.version


def test_the_package_has_lower_bounds_and_the_pins_meet_them():
    needed = PROJECT["project"]["dependencies"] + PROJECT["project"]["optional-dependencies"]["dev"]
    for name, requirement in by_name(needed).items():
        assert [specifier.operator for specifier in requirement.specifier] == [">="], name
        assert pinned_version(name) in requirement.specifier, "Run `make pins`."


def test_the_installed_libraries_are_the_pinned_ones():
    for name in by_name(PROJECT["project"]["dependencies"]):
        assert version(name).partition("+")[0] == pinned_version(name), name


@pytest.mark.parametrize("path", sorted(ROOT.glob("envs/*.yaml")), ids=lambda path: path.stem)
def test_each_environment_has_its_groups_libraries_at_the_pinned_versions(path):
    python, _, inline = yaml.safe_load(path.read_text())["dependencies"]
    assert python.startswith(f"python={PYTHON}.")
    pins = by_name(inline["pip"])
    assert by_name(PROJECT["dependency-groups"][path.stem]).keys() <= pins.keys()
    for name, pin in pins.items():
        assert pin.specifier == PINS[name].specifier, "Run `make pins`."


def test_all_files_name_the_same_python():
    allowed = SpecifierSet(PROJECT["project"]["requires-python"])
    assert list(allowed.filter(f"3.{minor}" for minor in range(10, 20))) == [PYTHON]
    assert PROJECT["tool"]["ruff"]["target-version"] == "py" + PYTHON.replace(".", "")
    assert PROJECT["tool"]["mypy"]["python_version"] == PYTHON
    assert f"Python {PYTHON}" in (ROOT / "README.md").read_text()


def test_what_the_gpu_tests_and_benchmarks_import_compiles_for_python_3_12():
    files = {file for entry in GPU_ENTRY_POINTS for file in follow(ROOT / entry)[0]}
    assert ROOT / "src/goldcross/training/loop.py" in files
    kept_at_3_12 = PROJECT["tool"]["ruff"]["per-file-target-version"]
    for file in files:
        compile(ast.parse(file.read_text(), file, feature_version=(3, 12)), file, "exec")
        relative = file.relative_to(ROOT)
        assert any(map(relative.full_match, kept_at_3_12)), f"List {relative} in pyproject.toml."
    # Python 3.12 evaluates annotations at once, so a name that is defined later fails there.
    launch("ruff", "check", "--select", "F821,TC004", *files, cwd=ROOT)
