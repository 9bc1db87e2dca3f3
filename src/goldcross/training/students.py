"""Students: timm models, set up for speed."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

import timm
import torch
from safetensors import safe_open
from torch import Tensor, nn

from goldcross.base.causes import cause
from goldcross.base.errors import StudyError, suggestion
from goldcross.base.files import Location, intact
from goldcross.training.coverage import PartlySeen, Shapes, trace_whole_image


class TimmOptions(TypedDict, total=False):
    """The arguments of `timm.create_model` that some students need."""

    img_size: int
    block_config: tuple[int, ...]


UNTRAINED = "untrained"
_USUAL_STRIDE = 32  # Most networks take any multiple of this side.
# The plain network of 33.3M parameters. timm has only a wider one, `densenet264d`.
_DENSENET_264: tuple[str, TimmOptions] = ("densenet201", {"block_config": (6, 12, 64, 48)})


@timm.models.register_model
def densenet264(pretrained: bool = False, **options: Any) -> nn.Module:
    return timm.create_model(_DENSENET_264[0], **_DENSENET_264[1], **options)


class Student(nn.Module):
    """Maps uint8 images of shape (batch, size, size, 3) to one float32 logit per class.

    Where the network would ignore an edge of such images, a black border brings them to `side`.
    """

    mean: Tensor
    std: Tensor

    def __init__(self, name: str, size: int, n_classes: int, weights: Location | None) -> None:
        super().__init__()
        self.network, self.side, shapes = _network_for_whole_images(name, size, n_classes, weights)
        config = timm.data.resolve_model_data_config(self.network)
        for statistic in ("mean", "std"):
            self.register_buffer(statistic, 255 * torch.tensor(config[statistic]).view(-1, 1, 1))
        _crop_kernels_to_their_input(shapes)
        if not hasattr(self.network, "get_classifier"):
            raise StudyError(f"The student '{name}' is only an encoder in timm. Choose another.")
        if n_classes:  # Without classes, some networks fail when asked for their classifier.
            _keep_in_float32(self.network.get_classifier())  # type: ignore[operator]
        self.register_load_state_dict_post_hook(_drop_caches)  # type: ignore[no-untyped-call]
        self.to(memory_format=torch.channels_last)

    def forward(self, images: Tensor) -> Tensor:
        # The permuted view is already channels-last.
        pixels = add_border(images.permute(0, 3, 1, 2), self.side)
        logits: Tensor = self.network((pixels - self.mean) / self.std)
        return logits.float()


def add_border(images: Tensor, side: int) -> Tensor:
    """Centre (batch, 3, size, size) on zeros, just as timm's transform does for a larger crop.

    A border is used in place of stretching, which would resample an image twice in training but
    only once in timm's transform.
    """
    extra = side - images.shape[-1]
    return nn.functional.pad(images, (extra // 2, extra - extra // 2) * 2) if extra else images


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


def timm_arguments(name: str, size: int) -> tuple[str, TimmOptions]:
    """The name and the options under which timm builds the student."""
    name = name.removesuffix(f".{UNTRAINED}")
    if name == "densenet264":
        return _DENSENET_264
    config = timm.models.get_pretrained_cfg(name)
    return name, {"img_size": size} if config and config.fixed_input_size else {}


def _network_for_whole_images(
    name: str, size: int, n_classes: int, weights: Location | None
) -> tuple[nn.Module, int, Shapes]:
    """Find the smallest side, from `size` up, at which the network reads all of its input.

    Return the network, that side, and the shapes of its convolutions there.
    """
    widest, native = size + max(_USUAL_STRIDE, size // 2), _native_side(name)
    side, network, problems = size, None, []
    while side <= max(widest, native):
        try:
            if network is None or "img_size" in timm_arguments(name, side)[1]:
                network = _create_network(name, side, n_classes, weights)
            shapes = trace_whole_image(network, side)
        except (StudyError, MemoryError, FileNotFoundError, PermissionError):
            raise
        except Exception as error:  # Each architecture refuses a size in its own way.
            problems.append(cause(error))
            usual = side - side % _USUAL_STRIDE + _USUAL_STRIDE
            following = error.next_side if isinstance(error, PartlySeen) else usual
            side = native if side < native < following else following
            continue
        if side > widest:  # The border would dwarf the image, and use up the job's memory.
            raise _unfit(name, size, problems[0], side)
        return network, side, shapes
    raise _unfit(name, size, problems[0], native if native < size else None)


def _unfit(name: str, size: int, problem: str, working_size: int | None) -> StudyError:
    cure = f"Set the data set's `size` to {working_size}, or choose" if working_size else "Choose"
    return StudyError(
        f"The student '{name}' cannot take images of {size} pixels ({problem}). {cure} another."
    )


def _native_side(name: str) -> int:
    """The side that the architecture was made for."""
    config = timm.models.get_pretrained_cfg(name.removesuffix(f".{UNTRAINED}"))
    return config.input_size[-1] if config else 224


def _create_network(name: str, side: int, n_classes: int, weights: Location | None) -> nn.Module:
    architecture, options = timm_arguments(name, side)
    create = partial(timm.create_model, architecture, num_classes=n_classes, **options)
    if not weights:
        return create()
    file = str(Path(weights) / "model.safetensors")
    try:
        return create(pretrained=True, pretrained_cfg_overlay={"file": file, "custom_load": False})
    except Exception as error:
        create()  # This raises if the architecture refuses the side, whatever its weights.
        with intact(weights), safe_open(file, "pt"):
            if "img_size" in options and side != (native := _native_side(name)):
                # An MLP-Mixer, for example, has weights for each patch.
                raise _unfit(name, side, "its weights are for another size", native) from error
            raise


def _crop_kernels_to_their_input(shapes: Shapes) -> None:
    """Drop the kernel taps that only ever see zero padding. No output changes.

    On small images the last, widest layers work on one pixel, and 8 of their 9 taps are such.
    """
    for conv, (taken, given) in shapes.items():
        plain = conv.dilation == (1, 1) and conv.padding_mode == "zeros"
        if given[2:] == (1, 1) and plain and not isinstance(conv.padding, str):
            (top, left), (height, width) = conv.padding, taken[2:]
            used = conv.weight.detach()[:, :, top : top + height, left : left + width]
            conv.weight = nn.Parameter(used.clone())
            conv.kernel_size, conv.padding = used.shape[2:], (0, 0)


def _keep_in_float32(head: nn.Module | tuple[nn.Module, ...]) -> None:
    """bf16 logits have so few distinct values that their ties would lower the AUC."""
    if isinstance(head, tuple | nn.ModuleList):
        for one in head:
            _keep_in_float32(one)
    else:
        head.forward = partial(_in_float32, head.forward)


def _in_float32(forward: Callable[..., Tensor], features: Tensor, **options: Any) -> Tensor:
    with torch.autocast(features.device.type, enabled=False):
        return forward(features.float(), **options)


def _drop_caches(student: nn.Module, _: object) -> None:
    """In evaluation, models such as LeViT cache values from their weights. `train` clears them."""
    training = student.training
    student.train().train(training)
