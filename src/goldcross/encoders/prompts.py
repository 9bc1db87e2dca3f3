"""Turn prompts into a zero-shot classifier, which needs no images."""

import torch

from goldcross.base.files import Location, Settings, write_arrays
from goldcross.base.hardware import claim_hardware
from goldcross.encoders.vlm import load_model, try_model


def write_classifier(spec: Settings, weights: Location, output: Location, *, threads: int) -> None:
    """Per answer, the scaled unit mean of its texts, and for multi-label, of its opposite's."""
    claim_hardware(threads, device="cpu")
    model = load_model(weights)
    try_model(model, weights)  # The long jobs wait for this one.

    @torch.no_grad()
    def embed(prompts: list[str]) -> torch.Tensor:
        texts = [template.replace("{}", text) for template in spec["templates"] for text in prompts]
        mean = torch.nn.functional.normalize(model.embed_texts(texts)).mean(dim=0)
        return model.network.logit_scale.exp() * mean / mean.norm()

    prompts = spec["prompts"]
    opposites = {name: [f"no {text}" for text in texts] for name, texts in prompts.items()}
    opposites |= spec["negative_prompts"]
    write_arrays(
        output,
        answers=list(prompts),
        positive=torch.stack([embed(prompts[name]) for name in prompts]).numpy(),
        negative=torch.stack([embed(opposites[name]) for name in prompts]).numpy(),
    )
