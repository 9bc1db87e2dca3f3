"""Time goldcross's commands against the baselines, and print each ratio with its range.

It uses a CUDA GPU where there is one. Set CUDA_VISIBLE_DEVICES="" to stay on the CPU, and use
taskset to choose the cores. Without Snakemake, only the part `grid` runs.
"""

import argparse
import tempfile
from contextlib import chdir
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path

from timing import CORES

# Each part, with the module that holds a function of the part's name.
PARTS = {
    "grid": "grid",
    "search": "searching",
    "labeling": "labeling",
    "embedding": "embedding",
    "commands": "commands",
    "first_answer": "commands",
    "preparing": "preparing",
    "intake": "intake",
    "start_up": "overheads",
    "memory": "overheads",
    "report": "overheads",
    "label_errors": "label_errors",
}


def absolute(path):
    return Path(path).resolve()


def parse_options():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help=f"any of {', '.join(PARTS)} (default: all)")
    add("--rounds", type=int, default=3)
    add("--images", type=absolute, help="a sub-folder per class (default: synthetic images)")
    add("--keep", type=absolute, help="a new folder to work in, which is not deleted")

    add = parser.add_argument_group("grid (the default sizes depend on the device)").add_argument
    add("--student", default="densenet121.tv_in1k", help="NAME.untrained needs no network")
    add("--size", type=int, default=96)
    add("--gold", type=int, nargs="+")
    for name in ("weak", "test", "steps", "epochs"):
        add(f"--{name}", type=int)
    add("--cuda", nargs="+", default=["eager", "graphs", "compiled"], help="the modes to time")
    add("--bare", action="store_true", help="leave Snakemake out, even where it is installed")
    add("--weights", type=absolute, help="without Snakemake: a folder from resources/students")

    add = parser.add_argument_group("search").add_argument
    add(
        "--study",
        type=absolute,
        help="a study with the method `merge` and the recipe `fair`. It may refer to --images by "
        "that folder's name (default: studies/long-grid.yaml)",
    )
    add("--resources", type=absolute, help="a cache to reuse. The features in it are deleted")

    add = parser.add_argument_group("labeling").add_argument
    add("--labeler", default="siglip", help="an open_clip model, by name or by absolute path")
    add("--labelled", type=int, default=300, help="the number of images")

    add = parser.add_argument_group("embedding, commands and first_answer").add_argument
    add("--kinds", nargs="+", choices=["png", "jpeg", "dicom"], help="the kinds of image")
    add("--embedded", type=int, default=200, help="embedding: the number of images")
    add("--no-predict", action="store_true", help="embedding: leave out `predict`")
    add("--pools", type=int, nargs="+", default=[2000, 100_000], help="first_answer: their sizes")

    add = parser.add_argument_group("intake").add_argument
    add("--listed", type=int, default=200_000, help="the larger number of images")

    options = parser.parse_args()
    for unknown in set(options.parts) - PARTS.keys():
        parser.error(f"there is no part '{unknown}'")
    return options


def main():
    options = parse_options()
    print(f"{CORES} cores. Medians of {options.rounds} rounds, and their ranges.")
    for part in options.parts or (PARTS if find_spec("snakemake") else ["grid"]):
        print(f"{part}:", flush=True)
        with tempfile.TemporaryDirectory() as temporary:
            (folder := Path(options.keep or temporary, part)).mkdir(parents=True)
            with chdir(folder):
                getattr(import_module(PARTS[part]), part)(options)


if __name__ == "__main__":
    main()
