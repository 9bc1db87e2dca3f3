"""A frozen network of timm, open_clip or transformers, as one module from pixels to vectors."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torch import Tensor, nn

from goldcross.base.causes import cause
from goldcross.base.errors import StudyError
from goldcross.base.files import Location
from goldcross.data.decode import squared
from goldcross.encoders.formats import OPEN_CLIP, is_timm_model, model_format
from goldcross.encoders.loading import (
    OFFLINE,
    explained,
    load_open_clip,
    load_timm,
    load_transformers,
    refuse_missing_weights,
)
from goldcross.encoders.settings import EncoderSettings

OTHER_ENCODERS = "List others under `encoders`, or give its embeddings as a file."


class Encoder(nn.Module):
    """Maps pixels from 0 to 1, of shape (batch, 3, side, side), to unit vectors (batch, width).

    `features` runs `network` on pixels that were normalised by `mean` and `std`.
    """

    def __init__(
        self,
        network: nn.Module,
        features: Callable[[Any, Tensor], Tensor],
        side: int,
        mean: Sequence[float] | float,
        std: Sequence[float] | float,
    ) -> None:
        super().__init__()
        self.network, self.features, self.side = network, features, side
        self.mean = nn.Buffer(torch.tensor(mean, dtype=torch.float32).reshape(-1, 1, 1))
        self.std = nn.Buffer(torch.tensor(std, dtype=torch.float32).reshape(-1, 1, 1))

    def forward(self, pixels: Tensor) -> Tensor:
        features = self.features(self.network, (pixels - self.mean) / self.std)
        return nn.functional.normalize(features.float())

    def preprocess(self, picture: Image.Image) -> np.ndarray:
        return squared(picture, self.side)

    def embed_images(self, images: Sequence[np.ndarray]) -> Tensor:
        """The vectors of images that `preprocess` has made."""
        stack = torch.from_numpy(np.stack(images)).to(self.mean.device)
        vectors: Tensor = self(stack.permute(0, 3, 1, 2) / 255)
        return vectors


def load_encoder(folder: Location, settings: EncoderSettings) -> Encoder:
    """The model in this folder, in evaluation mode."""
    folder = Path(folder)
    if model_format(folder) == OPEN_CLIP:
        return _from_open_clip(folder).eval()
    return (_from_timm if is_timm_model(folder) else _from_transformers)(folder, settings).eval()


@torch.no_grad()
def try_encoder(encoder: Encoder, folder: Location) -> None:
    """Refuse a model that loads, but does not give each image one vector of its own."""
    first, second = trial_pixels(encoder.side, 2)
    try:
        vectors = encoder(torch.stack([first, second, first]))
        if vectors.ndim != 2 or len(vectors) != 3:
            raise ValueError(f"it gives three images the shape {tuple(vectors.shape)}")
        if not vectors.isfinite().all():
            raise ValueError("its embeddings are not finite")
        if not torch.allclose(vectors[0], vectors[2], atol=1e-4):
            raise ValueError("it gives one image different embeddings")
        if torch.equal(vectors[0], vectors[1]):
            raise ValueError("it gives different images the same embedding")
    except Exception as error:  # Each architecture fails in its own way.
        raise StudyError(
            f"{folder}: the model loads, but fails as an encoder on a trial batch "
            f"({cause(error)}). {OTHER_ENCODERS}"
        ) from error


def trial_pixels(side: int, count: int) -> Tensor:
    """Random images of shape (count, 3, side, side), which are the same at each call."""
    return torch.rand(count, 3, side, side, generator=torch.Generator().manual_seed(0))


def _pool_tokens(class_token: Tensor, patches: Sequence[Tensor]) -> Tensor:
    """A ViT's vector. `patches` has each chosen block's tokens, (batch, patches, width)."""
    return torch.cat([class_token, *(tokens.mean(dim=1) for tokens in patches)], dim=1)


def _from_timm(folder: Path, settings: EncoderSettings) -> Encoder:
    model = load_timm(folder, settings.side)
    from timm.models import Beit, Eva, VisionTransformer

    def vit_features(vit: Any, pixels: Tensor) -> Tensor:
        blocks = vit.forward_intermediates(
            pixels,
            [*settings.earlier_blocks, len(vit.blocks) - 1],
            return_prefix_tokens=True,
            norm=True,
            output_fmt="NLC",
            intermediates_only=True,
        )
        _, last_prefix = blocks[-1]
        return _pool_tokens(last_prefix[:, 0], [patches for patches, _ in reversed(blocks)])

    def pooled_features(network: Any, pixels: Tensor) -> Tensor:
        pooled: Tensor = network.forward_head(network.forward_features(pixels), pre_logits=True)
        return pooled

    is_vit = isinstance(model, VisionTransformer | Eva | Beit) and model.cls_token is not None
    config = model.pretrained_cfg
    side = settings.side or config["input_size"][-1]
    features = vit_features if is_vit else pooled_features
    return Encoder(model, features, side, config["mean"], config["std"])


def _from_open_clip(folder: Path) -> Encoder:
    def features(tower: Any, pixels: Tensor) -> Tensor:
        found = tower(pixels)
        # A model that also writes captions returns its tokens after the embedding.
        pooled: Tensor = found[0] if isinstance(found, tuple) else found
        return pooled

    tower = load_open_clip(folder)[0].visual
    config = tower.preprocess_cfg
    return Encoder(tower, features, int(np.max(config["size"])), config["mean"], config["std"])


def _from_transformers(folder: Path, settings: EncoderSettings) -> Encoder:
    model, missing = load_transformers(folder)
    from transformers import AutoImageProcessor

    def clip_features(network: Any, pixels: Tensor) -> Tensor:
        pooled: Tensor = network.get_image_features(pixel_values=pixels).pooler_output
        return pooled

    def vit_features(vit: Any, pixels: Tensor) -> Tensor:
        found = vit(pixel_values=pixels, output_hidden_states=bool(settings.earlier_blocks))
        # The first hidden state is the input of block 0.
        earlier = [vit.layernorm(found.hidden_states[n + 1]) for n in settings.earlier_blocks]
        prefix = 1 + getattr(vit.config, "num_register_tokens", 0)
        prefix += hasattr(vit.embeddings, "distillation_token")
        blocks = [found.last_hidden_state, *reversed(earlier)]
        return _pool_tokens(blocks[0][:, 0], [tokens[:, prefix:] for tokens in blocks])

    def pooled_features(network: Any, pixels: Tensor) -> Tensor:
        pooled: Tensor = network(pixel_values=pixels).pooler_output.flatten(1)
        return pooled

    features: Callable[[Any, Tensor], Tensor]
    features = clip_features if hasattr(model, "get_image_features") else pooled_features
    if hasattr(getattr(model, "embeddings", None), "cls_token"):
        features = vit_features
        # A classifier's checkpoint has no pooler, and the vector does not use it.
        missing = {name for name in missing if not name.startswith("pooler.")}
        if hasattr(model.config, "mask_ratio"):
            model.config.mask_ratio = 0.0  # A masked autoencoder would hide patches at random.
    refuse_missing_weights(folder, missing)
    with explained(folder, "image processor is"):
        processor = AutoImageProcessor.from_pretrained(folder, **OFFLINE)
        size = processor.crop_size if processor.do_center_crop else processor.size
    if not size:  # As for a NaFlex model, which takes patches of an image of any shape.
        raise StudyError(f"{folder}: takes no square images, so it is no encoder. {OTHER_ENCODERS}")
    side = settings.side or size.get("height") or size["shortest_edge"]
    mean, std = (processor.image_mean, processor.image_std) if processor.do_normalize else (0, 1)
    return Encoder(model, features, side, mean, std)
