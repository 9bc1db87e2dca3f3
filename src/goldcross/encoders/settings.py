"""How a pretrained network is used as an encoder."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EncoderSettings:
    side: int | None = None  # Of the square input, in pixels. None takes the model's own.
    # The earlier blocks of a ViT, counted from 0, whose mean patch tokens join the vector.
    earlier_blocks: tuple[int, ...] = ()
