"""Students: timm models, set up for speed."""

from contextlib import nullcontext
from pathlib import Path
from typing import Any

import timm
import torch
from torch import Tensor, nn

from goldcross.errors import StudyError, suggestion
from goldcross.files import Location, intact

UNTRAINED = "untrained"
# The plain network of 33.3M parameters. timm has only a wider one, `densenet264d`.
_DENSENET_264: tuple[str, dict] = ("densenet201", {"block_config": (6, 12, 64, 48)})


@timm.models.register_model
def densenet264(pretrained: bool = False, **options: Any) -> nn.Module:
    return timm.create_model(_DENSENET_264[0], **_DENSENET_264[1], **options)


class Student(nn.Module):
    """Maps uint8 images of shape (batch, size, size, 3) to one float32 logit per class."""

    mean: Tensor
    std: Tensor

    def __init__(self, name: str, size: int, n_classes: int, weights: Location | None) -> None:
        super().__init__()
        self.network = _create_network(name, size, n_classes, weights)
        config = timm.data.resolve_model_data_config(self.network)
        for statistic in ("mean", "std"):
            self.register_buffer(statistic, 255 * torch.tensor(config[statistic]).view(-1, 1, 1))
        _crop_kernels_to_their_input(self.network, name, size)
        _keep_head_in_float32(self.network)
        self.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> Tensor:
        # The permuted view is already channels-last.
        return self.network((images.permute(0, 3, 1, 2) - self.mean) / self.std).float()


def weights_repo(name: str) -> str | None:
    """The Hub repository of the student's weights, or None for a random start."""
    architecture, _, tag = name.partition(".")
    if not timm.is_model(architecture):
        hint = suggestion(name, [*timm.list_models(), *timm.list_pretrained()])
        raise StudyError(f"timm has no student '{name}'. {hint}")
    if tag == UNTRAINED:
        return None
    tagged = [known for known in timm.list_pretrained() if known.startswith(f"{architecture}.")]
    if name not in tagged and (tag or not tagged):
        hint = suggestion(name, [*tagged, f"{architecture}.{UNTRAINED}"])
        raise StudyError(f"timm has no weights for the student '{name}'. {hint}")
    config = timm.models.get_pretrained_cfg(name)
    if config is None or not config.hf_hub_id:
        raise StudyError(f"The weights of the student '{name}' are not on the Hub. Choose another.")
    return config.hf_hub_id


def check_student(name: str, size: int) -> None:
    """Refuse a name that timm lacks, or a size that the network cannot take."""
    weights_repo(name)
    Student(name, size, n_classes=2, weights=None)


def timm_arguments(name: str, size: int) -> tuple[str, dict]:
    """The name and the options under which timm builds the student."""
    name = name.removesuffix(f".{UNTRAINED}")
    if name == "densenet264":
        return _DENSENET_264
    config = timm.models.get_pretrained_cfg(name)
    return name, {"img_size": size} if config and config.fixed_input_size else {}


def _create_network(name: str, size: int, n_classes: int, weights: Location | None) -> nn.Module:
    name, options = timm_arguments(name, size)
    if weights:
        file = str(Path(weights) / "model.safetensors")
        options = options | {
            "pretrained": True,
            "pretrained_cfg_overlay": {"file": file, "custom_load": False},
        }
    with intact(weights) if weights else nullcontext():
        return timm.create_model(name, num_classes=n_classes, **options)


def _crop_kernels_to_their_input(network: nn.Module, name: str, size: int) -> None:
    """Drop the kernel taps that only ever see zero padding. No output changes.

    On small images the last, widest layers work on one pixel, and 8 of their 9 taps are such.
    """

    def crop(conv: nn.Conv2d, inputs: tuple[Tensor], output: Tensor) -> None:
        plain = conv.dilation == (1, 1) and conv.padding_mode == "zeros"
        if output.shape[2:] == (1, 1) and plain and not isinstance(conv.padding, str):
            (top, left), (height, width) = conv.padding, inputs[0].shape[2:]
            used = conv.weight[:, :, top : top + height, left : left + width]
            conv.weight = nn.Parameter(used.clone())
            conv.kernel_size, conv.padding = used.shape[2:], (0, 0)

    convs = [module for module in network.modules() if type(module) is nn.Conv2d]
    hooks = [conv.register_forward_hook(crop) for conv in convs]
    try:
        with torch.no_grad():
            network.eval()(torch.zeros(1, 3, size, size))
    except (RuntimeError, AssertionError) as error:
        raise StudyError(
            f"The student '{name}' cannot take images of {size} pixels. "
            "Raise the data set's `size`; most students take any multiple of 32."
        ) from error
    for hook in hooks:
        hook.remove()


def _keep_head_in_float32(network: nn.Module) -> None:
    """bf16 logits have so few distinct values that their ties would lower the AUC."""
    head = network.get_classifier()  # type: ignore[operator]
    if isinstance(head, nn.Module):
        forward = head.forward

        def exact(features: Tensor) -> Tensor:
            with torch.autocast(features.device.type, enabled=False):
                return forward(features.float())

        head.forward = exact
