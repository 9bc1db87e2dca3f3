"""The command line, the environments, and what each stage may import."""

import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

import pytest
from helpers import ROOT
from imports import follow
from packaging.utils import canonicalize_name

from goldcross.base.plugins import plugin_names
from goldcross.cli.launch import snakemake_arguments
from goldcross.jobs.code import reached_code

PACKAGE = ROOT / "src/goldcross"
ENVIRONMENTS = tomllib.loads((ROOT / "pyproject.toml").read_text())["dependency-groups"]
# These two come with the library that requires them.
DISTRIBUTIONS = packages_distributions() | {
    "pydantic_core": ["pydantic"],
    "onnx_ir": ["onnxscript"],
}
RULES = "\n".join(path.read_text() for path in sorted(ROOT.glob("rules/*.smk")))
SCRIPTED = {
    name: body
    for name, body in re.findall(r"^rule (\w+):\n((?:    .*\n)+)", RULES, re.MULTILINE)
    if "    script:" in body
}


def environments_of(rule):
    (name,) = re.findall(r'conda:\s+"../envs/(.+)\.yaml"', SCRIPTED[rule])
    return sorted(ENVIRONMENTS.keys() - {"launcher"}) if name == "{environment}" else [name]


def unpinned(libraries, environment):
    pinned = set(map(canonicalize_name, ENVIRONMENTS[environment]))
    return {
        library
        for library in libraries
        if pinned.isdisjoint(map(canonicalize_name, DISTRIBUTIONS[library]))
    }


def imported_by(code):
    program = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return set(done.stderr.split())


def libraries_of_job(stage):
    """Of the modules that the job runs, all imports count. Of the others, only those at the top."""
    module = PACKAGE / f"stages/{stage}.py"
    reached = {PACKAGE.joinpath(*name.split(".")) for name in reached_code(f"stages.{stage}")}
    run = {file for stem in reached for file in (stem.with_suffix(".py"), stem / "__init__.py")}
    run = {file for file in run if file.is_file() and file.parent != module.parent}
    # `reached_code` leaves out modules that decide no result, such as those that fetch weights.
    (function,) = (own for own in ast.parse(module.read_text()).body if name_of(own) == "run")
    late = (own.module for own in ast.walk(function) if isinstance(own, ast.ImportFrom))
    files = (ROOT.joinpath("src", *name.split(".")).with_suffix(".py") for name in late)
    run |= {file for file in files if file.is_file()}
    starts = (PACKAGE / "jobs/runner.py", module, *run)
    return {own for file in starts for own in follow(file, (), lambda file: file not in run)[1]}


def name_of(node):
    return getattr(node, "name", None)


@pytest.mark.parametrize("rule", SCRIPTED)
def test_each_rules_environment_pins_what_its_job_imports(rule):
    libraries = libraries_of_job(rule)
    assert "pydantic" in libraries
    for environment in environments_of(rule):
        assert not unpinned(libraries, environment)


def test_the_imports_of_a_job_are_followed_into_its_run_function_and_no_further():
    assert "torch" in libraries_of_job("train")
    assert "huggingface_hub" in libraries_of_job("fetch_labeler")
    assert "torch" not in libraries_of_job("weak_labels")


@pytest.mark.parametrize("rule", ["weak_labels", "decide_estimate", "fit_choose", "backtest"])
def test_a_rule_that_loads_methods_by_name_has_their_libraries(rule):
    for method in PACKAGE.glob("labeling/methods/*.py"):
        assert not unpinned(follow(method)[1], *environments_of(rule)), method


def test_every_rule_with_a_script_has_a_stage_and_a_parameter_of_its_name():
    assert len(SCRIPTED) == RULES.count("    script:") == RULES.count("    conda:")
    assert sorted(SCRIPTED) == sorted(plugin_names("goldcross.stages"))
    for rule, body in SCRIPTED.items():
        ending = rf'    params:\n +{rule}=.*\n    script:\n +"../scripts/stage.py"\n'
        assert re.search(ending, body), rule


def test_the_launchers_environment_pins_what_planning_imports():
    # Planning tries a student only where timm is installed.
    skipped = {"goldcross.training.students", "goldcross.training.students.check_student"}
    files = ["cli/**/*.py", "runs/*.py", "stages/*.py", "labeling/methods/*.py"]

    def is_run_by_jobs(file):
        return file.parent.name in ("stages", "methods") or file == PACKAGE / "jobs/stage.py"

    found = {file for pattern in files for file in PACKAGE.glob(pattern)}
    # `goldcross.embed` runs the encoders itself, and is no part of planning.
    for file in found - {PACKAGE / "runs/embedding.py"}:
        assert not unpinned(follow(file, skipped, is_run_by_jobs)[1], "launcher"), file


def test_a_profile_is_found_from_any_folder_and_sets_the_cores(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    arguments = snakemake_arguments(["--profile", "profiles/slurm", "paper"])
    assert arguments[:2] == ["--config", "study=paper"]
    assert arguments[4:] == [f"--profile={ROOT}/profiles/slurm"]


def test_help_imports_no_torch():
    code = "from goldcross.cli import app\napp(['--help'], standalone_mode=False)"
    assert {"torch", "snakemake", "pandas"}.isdisjoint(imported_by(code))


def test_planning_and_reporting_import_no_torch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = """
import goldcross.analysis.labelers, goldcross.report.page
from goldcross.base.places import workflow_folder
from goldcross.runs.planning import make_plan, read_config
root = workflow_folder()
config = read_config({"study": "quickstart", "student": "resnet18.a1_in1k"}, root)
assert {"head", "fit_train"} <= make_plan(config, root, all_goals=True).jobs.keys()
"""
    assert {"torch", "snakemake"}.isdisjoint(imported_by(code))


def test_the_card_and_the_decisions_page_import_no_seaborn():
    assert "seaborn" not in imported_by("import goldcross.report.card, goldcross.report.decision")


def test_training_needs_only_a_bare_gpu_image():
    for module in ("cell", "cell_files", "trainer"):
        libraries = follow(PACKAGE / f"training/{module}.py")[1]
        assert {"snakemake", "open_clip", "pydantic"}.isdisjoint(libraries)


def untyped_names(statements):
    """The public functions, fields and aliases among these that are typed as `dict[str, Any]`."""
    for node in statements:
        match node:
            case ast.ClassDef(name=name) if not name.startswith("_"):
                yield from (f"{name}.{own}" for own in untyped_names(node.body))
                continue
            case ast.If():
                yield from untyped_names([*node.body, *node.orelse])
                continue
            case ast.FunctionDef(name=name):
                types = [node.args, node.returns]
            case ast.AnnAssign(target=ast.Name(id=name)):
                types = [node.annotation]
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.TypeAlias(name=ast.Name(id=name)):
                types = [node.value]
            case _:
                continue
        is_private = name.startswith("_") and not name.endswith("__")
        if not is_private and any("dict[str, Any]" in ast.unparse(own) for own in types if own):
            yield name


def test_no_public_name_is_typed_as_a_dict_of_anything():
    found = {
        f"{path.relative_to(PACKAGE)}: {name}"
        for path in PACKAGE.rglob("*.py")
        for name in untyped_names(ast.parse(path.read_text()).body)
    }
    assert not found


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
