"""The command line, the environments, and what each stage may import."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
import yaml
from helpers import ROOT

from goldcross.cli import snakemake_arguments

ENVIRONMENTS = {
    path.stem: yaml.safe_load(path.read_text())["dependencies"][-1]["pip"]
    for path in (ROOT / "envs").iterdir()
}
DISTRIBUTIONS = packages_distributions()
RULES = "".join(path.read_text() for path in sorted(ROOT.glob("rules/*.smk")))


def imported_by(*modules):
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


def libraries_of(path, seen):
    """What a file imports from outside goldcross, directly or through it."""
    for node in ast.walk(ast.parse(path.read_text())):
        names = [alias.name for alias in node.names] if isinstance(node, ast.Import) else []
        if isinstance(node, ast.ImportFrom):
            names = [node.module, *(f"{node.module}.{alias.name}" for alias in node.names)]
        for name in set(names) - seen - {"goldcross"}:
            seen.add(name)
            stem = ROOT.joinpath("src", *name.split("."))
            for file in filter(
                lambda f: f.is_file(), [stem.with_suffix(".py"), stem / "__init__.py"]
            ):
                libraries_of(file, seen)
    return {name.partition(".")[0] for name in seen} - sys.stdlib_module_names - {"goldcross"}


@pytest.mark.parametrize(
    ("environment", "script"),
    [
        *re.findall(r"envs/(\w+)\.yaml.*?(scripts/\w+\.py)", RULES, re.DOTALL),
        *((name, "scripts/environment.py") for name in ("data", "analysis")),
    ],
)
def test_each_rules_environment_pins_what_its_script_imports(environment, script):
    def plain(name):
        return name.lower().replace("-", "_")

    pinned = {plain(pin.partition("==")[0]) for pin in ENVIRONMENTS[environment]}
    for library in libraries_of(ROOT / script, set()):
        assert pinned & set(map(plain, DISTRIBUTIONS[library])), library


def test_every_rule_with_a_script_has_an_environment():
    assert (
        RULES.count("    conda:")
        == RULES.count("    script:")
        == len(list(ROOT.glob("scripts/*.py")))
    )


def test_the_launchers_environment_pins_what_planning_imports():
    pinned = {pin.partition("==")[0].lower() for pin in ENVIRONMENTS["launcher"]}
    pinned.add("pydantic_core")  # pydantic pins it.
    modules = ("cli", "runs", "environments", "study/status", "study/outlook")
    for module in modules:
        # Planning tries a student only where timm is installed.
        seen = {"goldcross.training.students", "goldcross.training.students.check_student"}
        for library in libraries_of(ROOT / f"src/goldcross/{module}.py", seen):
            assert pinned & {name.lower() for name in DISTRIBUTIONS[library]}, library


def test_a_profile_is_found_from_any_folder_and_sets_the_cores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments = snakemake_arguments(["--profile", "profiles/slurm", "paper"])
    assert arguments[:2] == ["--config", "study=paper"]
    assert arguments[4:] == [f"--profile={ROOT}/profiles/slurm"]


def test_environments_pin_the_packages_versions():
    pins = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]
    assert all("==" in pin for pin in pins)
    assert {pin for environment in ENVIRONMENTS.values() for pin in environment} <= set(pins)


def test_only_training_and_labeling_import_torch():
    modules = ("goldcross", "goldcross.cli", "goldcross.study.plan", "goldcross.report.page")
    assert {"torch", "snakemake"}.isdisjoint(imported_by(*modules, "goldcross.analysis.labelers"))


def test_training_needs_only_a_bare_gpu_image():
    assert {"snakemake", "open_clip", "pydantic"}.isdisjoint(
        libraries_of(ROOT / "scripts/train.py", set())
    )


@pytest.mark.parametrize(
    ("typed", "config", "options"),
    [
        ("", "", ""),
        ("--cores 1 -n", "", "--cores 1 -n"),
        ("quickstart -n", "--config study=quickstart", "-n"),
        ("-n quickstart", "--config study=quickstart", "-n"),
        ("--config resources=r my.yaml", "--config resources=r study=my.yaml", ""),
        ("-n my.yaml", "--config study=my.yaml", "-n"),
        (
            "my.yaml --config resources=r --force x",
            "--config resources=r study=my.yaml",
            "--force x",
        ),
        ("--config study=my.yaml --force x", "--config study=my.yaml", "--force x"),
    ],
)
def test_run_hands_its_options_to_snakemake(typed, config, options):
    expected = [
        *config.split(),
        "--snakefile",
        str(ROOT / "Snakefile"),
        "--cores",
        "all",
        *options.split(),
    ]
    assert snakemake_arguments(typed.split()) == expected
