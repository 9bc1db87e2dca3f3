"""Time `fit` and `decide` as a user runs them, on PCam's pool, once its embeddings are cached."""

import tempfile
from contextlib import chdir
from pathlib import Path

from sample_sets import pcam
from timing import workflow

STUDY = """\
datasets:
  patches:
    images: patches
    labels: gold.csv
    size: 96
    labelers:
      siglip:
        model: siglip
        prompts: {normal: normal lymph node, metastasis: lymph node metastasis}
"""


def command_seconds(samples: Path, resources: Path) -> dict[str, float]:
    """`resources` holds the weights and the embeddings. Nothing else is shared with other runs."""
    sample = pcam(samples)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "resources").mkdir()
        for name in ("labelers", "embeddings"):
            (folder / "resources" / name).symlink_to((resources / name).resolve())
        (folder / "study.yaml").write_text(STUDY)
        rows = sample.save(folder / "patches")[["image", "label"]]
        for name in rows.image[sample.official_test]:
            (folder / "patches" / name).unlink()

        def seconds(command: str, gold: int) -> float:
            rows[:gold].to_csv(folder / "gold.csv", index=False)
            with chdir(folder):
                return workflow(goal=command)

        seconds("decide", 40)  # This also embeds the images with the student, for the verdict.
        return {
            "The first fit, with 50 labels": seconds("fit", 50),
            "decide, with 50 more": seconds("decide", 100),
            "A later fit, with 50 more again": seconds("fit", 150),
        }
