"""Time `goldcross.embed` and `predict` against the loop that open_clip and timm document."""

import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
from timing import BASELINES, GOLDCROSS, python, show, show_ratio, timed, workflow
from user_images import write_images, write_labels

_SIGLIP_WIDTH, _LEAST_COSINE = 768, 0.99
_OURS = "import goldcross, numpy; numpy.save('ours.npy', goldcross.embed('pool'))"


def embedding(options):
    for kind in options.kinds or ("png", "jpeg"):
        labels = write_images(f"{kind}/pool", kind, options.embedded)
        with chdir(kind):
            print(f"  {len(labels):,} images of the kind {kind}:")
            _compare(list(labels.items()), options)


def _compare(labels, options):
    write_labels("gold.csv", labels[:40])
    timed(GOLDCROSS, "init", "pool", "--labels", "gold.csv")
    workflow(goal="prepare")
    models = sorted(Path("resources/labelers").iterdir())  # SigLIP's, and then DINOv2's.
    theirs, ours = [], []
    for _ in range(options.rounds):
        theirs.append(python(BASELINES / "embed.py", *models, "pool", "theirs.npy"))
        for made in ("hashes", "surveys", "embeddings"):
            shutil.rmtree(Path("resources", made), ignore_errors=True)
        ours.append(python("-c", _OURS))
    show_ratio("goldcross.embed, against the libraries' loop", theirs, ours)
    show("Time, the libraries' loop", theirs, "s", 0)
    first, second = (np.load(f"{own}.npy")[:, :_SIGLIP_WIDTH] for own in ("ours", "theirs"))
    cosines = (first * second).sum(axis=1)
    show("The cosine between their SigLIP vectors, by image", cosines, digits=4)
    assert np.median(cosines) > _LEAST_COSINE, "goldcross's vectors are not the library's."
    if not options.no_predict:
        workflow(goal="fit")
        predict = GOLDCROSS, "predict", "results/study/model", "pool"
        show_ratio("predict, against the same loop", theirs, [timed(*predict) for _ in theirs])
