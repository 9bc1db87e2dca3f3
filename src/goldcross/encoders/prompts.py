"""Turn prompts into the text vectors of a zero-shot classifier."""

import numpy as np
import torch

from goldcross.encoders.vlm import Vlm


@torch.no_grad()
def text_vectors(model: Vlm, templates: list[str], prompts: list[list[str]]) -> np.ndarray:
    """One vector for each list of prompts, of shape (lists, dimensions).

    Each prompt is put into each template. The vector is the mean of those texts' embeddings, with
    the length of the model's logit scale. So its product with an image's embedding is a logit.
    """
    vectors = []
    for wordings in prompts:
        texts = [template.replace("{}", text) for template in templates for text in wordings]
        mean = torch.nn.functional.normalize(model.embed_texts(texts)).mean(dim=0)
        vectors.append(model.network.logit_scale.exp() * mean / mean.norm())
    return torch.stack(vectors).numpy()
