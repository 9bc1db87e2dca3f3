"""Every labeler's scores, in one form: (images, answers)."""

from pathlib import Path

import numpy as np
from scipy.special import expit, softmax

from goldcross.base.files import Location, Settings, read_arrays, write_arrays
from goldcross.core.question import Question, positions
from goldcross.data.dataset import Dataset
from goldcross.labeling.score_file import read_score_file

_ROWS_PER_PRODUCT = 8192


def write_scores(
    spec: Settings,
    output: Location,
    *,
    labels: Location,
    table: Location | None = None,
    images: Location | None = None,
    embeddings: Location | None = None,
    classifier: Location | None = None,
    members: list[Location] | None = None,
) -> None:
    """An ensemble's are its members', stacked: how they combine may depend on gold labels."""
    if members:
        return write_arrays(output, scores=np.dstack([read_arrays(m)["scores"] for m in members]))
    dataset = Dataset.load(labels)
    question = Question.about(dataset, spec["covers"])
    if embeddings and classifier:
        vectors = read_arrays(embeddings)["vectors"]
        scores = zero_shot_scores(vectors, read_arrays(classifier), question)[dataset.row]
    else:
        root = Path(images) if images else None
        scores = read_score_file(Path(str(table)), dataset, question, spec, root)
    write_arrays(output, scores=scores)


def zero_shot_scores(vectors: np.ndarray, classifier: Settings, question: Question) -> np.ndarray:
    order = positions(classifier["answers"].tolist(), question.answers, "`prompts`")
    # In float64, since a softmax near 1 would round the ranking away.
    texts = classifier["positive"][order].astype(float)
    if not question.exclusive:
        texts -= classifier["negative"][order]
    parts = np.array_split(vectors, 1 + len(vectors) // _ROWS_PER_PRODUCT)
    logits = np.concatenate([part @ texts.T for part in parts])
    return softmax(logits, axis=1) if question.exclusive else expit(logits)
