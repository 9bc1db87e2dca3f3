"""The command line, the environments, and what each stage may import."""

import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from helpers import ROOT
from imports import follow

from goldcross.cli import snakemake_arguments

ENVIRONMENTS = tomllib.loads((ROOT / "pyproject.toml").read_text())["dependency-groups"]
DISTRIBUTIONS = packages_distributions()
RULES = "".join(path.read_text() for path in sorted(ROOT.glob("rules/*.smk")))


def imported_by(*modules):
    code = f"import sys, {', '.join(modules)}; print(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", code], text=True).split())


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

    pinned = set(map(plain, ENVIRONMENTS[environment]))
    for library in follow(ROOT / script)[1]:
        assert pinned & set(map(plain, DISTRIBUTIONS[library])), library


def test_every_rule_with_a_script_has_an_environment():
    assert (
        RULES.count("    conda:")
        == RULES.count("    script:")
        == len(list(ROOT.glob("scripts/*.py")))
    )


def test_the_launchers_environment_pins_what_planning_imports():
    pinned = set(ENVIRONMENTS["launcher"])
    pinned.add("pydantic_core")  # pydantic pins it.
    modules = ("cli", "runs", "environments", "study/status", "study/outlook")
    for module in modules:
        # Planning tries a student only where timm is installed.
        skipped = {"goldcross.training.students", "goldcross.training.students.check_student"}
        for library in follow(ROOT / f"src/goldcross/{module}.py", skipped)[1]:
            assert pinned & {name.lower() for name in DISTRIBUTIONS[library]}, library


def test_a_profile_is_found_from_any_folder_and_sets_the_cores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments = snakemake_arguments(["--profile", "profiles/slurm", "paper"])
    assert arguments[:2] == ["--config", "study=paper"]
    assert arguments[4:] == [f"--profile={ROOT}/profiles/slurm"]


def test_only_training_and_labeling_import_torch():
    modules = ("goldcross", "goldcross.cli", "goldcross.runs.planner", "goldcross.report.page")
    assert {"torch", "snakemake"}.isdisjoint(imported_by(*modules, "goldcross.analysis.labelers"))


def test_training_needs_only_a_bare_gpu_image():
    assert {"snakemake", "open_clip", "pydantic"}.isdisjoint(follow(ROOT / "scripts/train.py")[1])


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
