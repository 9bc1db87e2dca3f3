"""Time `fit` and `decide` as a user runs them, on PCam's pool, once its embeddings are cached."""

import tempfile
from contextlib import chdir
from pathlib import Path

import pandas as pd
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
        folder, rows = Path(scratch), []
        for name in ("patches", "resources"):
            (folder / name).mkdir()
        for name in ("labelers", "embeddings"):
            (folder / "resources" / name).symlink_to((resources / name).resolve())
        (folder / "study.yaml").write_text(STUDY)
        for number in (~sample.official_test).nonzero()[0]:
            picture, name = sample.pictures[number], f"{number}.png"
            # These are the bytes that `goldcross.embed` made, so its embeddings are found.
            exif = picture.getexif().tobytes()
            picture.save(folder / "patches" / name, exif=exif, compress_level=1)
            rows.append({"image": name, "label": sample.classes[sample.targets[number].argmax()]})

        def seconds(command: str, gold: int) -> float:
            pd.DataFrame(rows[:gold]).to_csv(folder / "gold.csv", index=False)
            with chdir(folder):
                return workflow(goal=command)

        seconds("decide", 40)  # This also embeds the images with the student, for the verdict.
        return {
            "The first fit, with 50 labels": seconds("fit", 50),
            "decide, with 50 more": seconds("decide", 100),
            "A later fit, with 50 more again": seconds("fit", 150),
        }
