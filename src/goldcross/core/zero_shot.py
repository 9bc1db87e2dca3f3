"""Zero-shot classification: compare image embeddings with the text embeddings of prompts."""

import numpy as np
from scipy.special import expit, softmax

_ROWS_PER_PRODUCT = 8192


def zero_shot_scores(
    vectors: np.ndarray, positive: np.ndarray, negative: np.ndarray, *, exclusive: bool
) -> np.ndarray:
    """The probability of each answer, (images, answers), from embeddings (images, dimensions).

    `positive` and `negative` are text embeddings of shape (answers, dimensions), which include
    the model's logit scale. Exclusive answers compete in a softmax, and `negative` is not read.
    Otherwise each answer competes with its own negative prompt.
    """
    # In float32, probabilities near 1 would round to the same value and lose their ranking.
    texts = positive.astype(float)
    if not exclusive:
        texts -= negative
    parts = np.array_split(vectors, 1 + len(vectors) // _ROWS_PER_PRODUCT)
    logits = np.concatenate([part @ texts.T for part in parts])
    return softmax(logits, axis=1) if exclusive else expit(logits)
