"""Write a trained student as a folder that timm or ONNX Runtime can load without goldcross."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import timm
import torch
from safetensors.torch import save
from torch import Tensor, nn

from goldcross.base.errors import StudyError
from goldcross.base.files import Location, write_json
from goldcross.base.logs import log
from goldcross.data.depth import jpeg_side
from goldcross.model.card import ModelCard
from goldcross.model.exported import ONNX_FILE, ExportedModel, Preprocessing
from goldcross.training.checkpoints import load_student
from goldcross.training.students import Student, add_border, timm_arguments

_TOLERANCE = 1e-3


class OnnxModel(nn.Module):
    """Maps normalised images to probabilities, and adds the student's border, if it has one."""

    def __init__(self, network: nn.Module, student: Student, task: str) -> None:
        super().__init__()
        self.network, self.side, self.task = network, student.side, task
        self.black = nn.Buffer(-student.mean / student.std)

    def forward(self, pixels: Tensor) -> Tensor:
        if pixels.shape[-1] < self.side:
            pixels = add_border(pixels - self.black, self.side) + self.black
        return _probabilities(self.network(pixels), self.task)


def _probabilities(logits: Tensor, task: str) -> Tensor:
    return logits.sigmoid() if task == "multi-label" else logits.softmax(dim=1)


@torch.no_grad()
def export_model(
    name: str, weights: Location, card: ModelCard, pixels: np.ndarray, folder: Path
) -> ExportedModel:
    """Write the calibrated student into `folder`, as safetensors and as ONNX.

    `pixels` holds a few images as uint8 of shape (images, size, size, 3). On these, the export must
    give the student's probabilities.
    """
    size, classes = pixels.shape[1], card.classes
    student = Student(name, size, len(classes), None).eval()
    load_student(student, weights)
    images, shifts = torch.from_numpy(pixels), torch.tensor(card.shifts)
    expected = _probabilities(card.scale * student(images) + shifts, card.task).numpy()

    architecture, options = timm_arguments(name, student.side)
    create = partial(timm.create_model, architecture, **options)
    network = create(num_classes=len(classes))
    head = _head_parameters(network, create(num_classes=len(classes) + 1))
    _fold_into_head(student, head, card.scale, shifts, images[:1])
    network.load_state_dict(_uncropped(student.network, network))
    mean, std = ((getattr(student, key).flatten() / 255).tolist() for key in ("mean", "std"))
    pretrained_cfg = {"input_size": [3, student.side, student.side], "mean": mean, "std": std}
    # timm stretches an image to side / crop_pct, rounded down, and then pads it with black.
    crop_pct = 1.0 if student.side == size else student.side / (size + 0.25)
    pretrained_cfg |= {"interpolation": "bicubic", "crop_mode": "squash", "crop_pct": crop_pct}
    pretrained_cfg["num_classes"] = len(classes)
    config: dict[str, object] = {
        "architecture": architecture.partition(".")[0],
        "model_args": options,
    }
    config |= {
        "num_classes": len(classes),
        "label_names": classes,
        "pretrained_cfg": pretrained_cfg,
    }
    write_json(folder / "config.json", config)
    (folder / "model.safetensors").write_bytes(save(network.state_dict()))
    replace(Preprocessing.of(card, size, mean, std), jpeg_side=jpeg_side(size)).save(folder)
    # ONNX is made from what timm reads back, so that one comparison checks both forms.
    network = timm.create_model(f"local-dir:{folder}", pretrained=True)
    torch.onnx.export(
        OnnxModel(network, student, card.task).eval(),
        (torch.zeros(2, 3, size, size),),
        folder / ONNX_FILE,
        input_names=["pixels"],
        output_names=["probabilities"],
        dynamic_shapes=({0: "batch"},),
        external_data=False,
        verbose=False,
    )
    _drop_source_paths(folder / ONNX_FILE)
    exported = ExportedModel(folder)
    gap = np.abs(exported.probabilities(pixels) - expected).max()
    if not gap <= _TOLERANCE:
        raise StudyError(f"The ONNX form of '{name}' is off by {gap:.2g}. Choose another student.")
    log.debug("ONNX and PyTorch differ by at most %.2g in probability.", gap)
    return exported


def _head_parameters(network: nn.Module, with_more_classes: nn.Module) -> list[str]:
    """The names of the last layer's parameters. timm's `classifier` may hold more layers."""
    other = dict(with_more_classes.named_parameters())
    return [name for name, own in network.named_parameters() if own.shape != other[name].shape]


def _fold_into_head(
    student: Student, head: list[str], scale: float, shifts: Tensor, image: Tensor
) -> None:
    """Change the parameters so that the logits become scale * logits + shifts."""
    parameters = {name: student.network.get_parameter(name) for name in head}
    biases = {name: parameter for name, parameter in parameters.items() if parameter.ndim == 1}
    # Several heads may be averaged or summed, so measure how far their biases move a logit.
    raised = {f"network.{name}": bias + 1 for name, bias in biases.items()}
    moved = torch.func.functional_call(student, raised, image) - student(image)
    gain = moved.mean().round(decimals=2)
    for parameter in parameters.values():
        parameter.mul_(scale)
    for bias in biases.values():
        bias.add_(shifts / gain)


def _uncropped(trained: nn.Module, whole: nn.Module) -> dict[str, Tensor]:
    """Put back, as zeros, the kernel taps that training dropped since they see only padding."""
    state = trained.state_dict()
    for name, conv in whole.named_modules():
        if type(conv) is nn.Conv2d and (used := state[f"{name}.weight"]).shape != conv.weight.shape:
            (top, left), (height, width) = map(int, conv.padding), used.shape[2:]
            state[f"{name}.weight"] = torch.zeros_like(conv.weight)
            state[f"{name}.weight"][:, :, top : top + height, left : left + width] = used
    return state


def _drop_source_paths(path: Path) -> None:
    """The exporter notes a stack trace on each node, with the user's folders in it."""
    import onnx

    model = onnx.load(path)
    for node in model.graph.node:
        node.ClearField("metadata_props")
    onnx.save(model, path)
