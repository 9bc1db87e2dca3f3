"""Write the exact versions in pins.txt and in envs/*.yaml. `make pins` runs this.

pins.txt is the one list: every library that goldcross needs, directly or not. A version that is
there stays, unless `--upgrade` is given. Each conda environment then gets its part of that list
inline, because Snakemake rebuilds an environment only when the YAML file itself changes.
"""

import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]
PINS = ROOT / "pins.txt"
# These two come from conda-forge, and are not in the list. Raise them here.
PYTHON, PIP = "3.14.8", "26.2.1"


def resolve(uv: str, *arguments: str) -> list[str]:
    """The pins for all platforms. The output has no header or notes, which could hold URLs."""
    command = [uv, "pip", "compile", "--quiet", "--universal", "--no-header", "--no-annotate"]
    command += ["--python-version", (ROOT / ".python-version").read_text().strip()]
    return subprocess.check_output([*command, *arguments], cwd=ROOT, text=True).splitlines()


def environment_text(name: str, pins: list[str]) -> str:
    lines = [
        f"# `make pins` writes this file from pins.txt and the group `{name}` in pyproject.toml.",
        "channels:",
        "  - conda-forge",
        "dependencies:",
        f"  - python={PYTHON}",
        f"  - pip={PIP}",
        "  - pip:",
        *(f"      - {pin}" for pin in pins),
    ]
    return "\n".join(lines) + "\n"


def main(uv: str, *options: str) -> None:
    resolve(uv, "pyproject.toml", "--extra", "dev", "--output-file", PINS.name, *options)
    for name in tomllib.loads((ROOT / "pyproject.toml").read_text())["dependency-groups"]:
        pins = resolve(uv, "--group", name, "--constraints", PINS.name)
        (ROOT / "envs" / f"{name}.yaml").write_text(environment_text(name, pins))


if __name__ == "__main__":
    main(*sys.argv[1:])
