"""Write a trained student as a folder that timm or ONNX Runtime can load without goldcross."""

from pathlib import Path

import numpy as np
import timm
import torch
from safetensors.torch import save
from torch import Tensor, nn

from goldcross.data.depth import jpeg_side
from goldcross.errors import StudyError
from goldcross.files import Location, Settings, atomic, map_array, read_json, write_json, write_text
from goldcross.jobs import log
from goldcross.model.exported import FORMAT, ONNX_FILE, SETTINGS_FILE, ExportedModel
from goldcross.training.checkpoints import load_student
from goldcross.training.students import Student, timm_arguments

_TOLERANCE = 1e-3
_IMAGES_CHECKED = 16


class WithProbabilities(nn.Module):
    def __init__(self, network: nn.Module, task: str) -> None:
        super().__init__()
        self.network, self.task = network, task

    def forward(self, pixels: Tensor) -> Tensor:
        logits = self.network(pixels)
        return logits.sigmoid() if self.task == "multi-label" else logits.softmax(dim=1)


def export_models(spec: Settings, inputs: Settings, folder: Location, summary: Location) -> None:
    cards = list(map(read_json, inputs["cards"]))
    with atomic(folder) as partial:
        for number, (name, student) in enumerate(spec["students"]):
            weights = Path(inputs["learnt"][number], "student.safetensors")
            pixels = map_array(inputs["pixels"][number])[:_IMAGES_CHECKED]
            export_model(student, weights, cards[number], np.array(pixels), partial / name)
    write_text(summary, "\n".join(card["fit.txt"] for card in cards))


@torch.no_grad()
def export_model(
    name: str, weights: Location, card: Settings, pixels: np.ndarray, folder: Path
) -> None:
    """`pixels` are a few real images, on which the export must match the student."""
    size, classes = pixels.shape[1], card["classes"]
    student = Student(name, size, len(classes), None).eval()
    load_student(student, weights)
    _fold_into_head(student.network, card["scale"], torch.tensor(card["shifts"]))
    expected = WithProbabilities(student, card["task"])(torch.from_numpy(pixels)).numpy()

    architecture, options = timm_arguments(name, size)
    network = timm.create_model(architecture, num_classes=len(classes), **options).eval()
    network.load_state_dict(_uncropped(student.network, network))
    mean, std = ((getattr(student, key).flatten() / 255).tolist() for key in ("mean", "std"))
    reading = {"input_size": [3, size, size], "mean": mean, "std": std, "num_classes": len(classes)}
    reading |= {"interpolation": "bicubic", "crop_mode": "squash", "crop_pct": 1.0}
    config: Settings = {"architecture": architecture.partition(".")[0], "model_args": options}
    config |= {"num_classes": len(classes), "label_names": classes, "pretrained_cfg": reading}
    write_json(folder / "config.json", config)
    (folder / "model.safetensors").write_bytes(save(network.state_dict()))
    settings = {"format": FORMAT, "classes": classes, "task": card["task"], "size": size}
    write_json(
        folder / SETTINGS_FILE, settings | {"jpeg_side": jpeg_side(size), "mean": mean, "std": std}
    )
    write_text(folder / "README.md", card["card.md"])
    torch.onnx.export(
        WithProbabilities(network, card["task"]).eval(),
        (torch.zeros(2, 3, size, size),),
        folder / ONNX_FILE,
        input_names=["pixels"],
        output_names=["probabilities"],
        dynamic_shapes=({0: "batch"},),
        external_data=False,
        verbose=False,
    )
    _drop_source_paths(folder / ONNX_FILE)
    gap = np.abs(ExportedModel(folder).probabilities(pixels) - expected).max()
    if not gap <= _TOLERANCE:
        raise StudyError(f"The ONNX form of '{name}' is off by {gap:.2g}. Choose another student.")
    log.debug("ONNX and PyTorch differ by at most %.2g in probability.", gap)


def _fold_into_head(network: nn.Module, scale: float, shifts: Tensor) -> None:
    heads = network.get_classifier()  # type: ignore[operator]
    for head in heads if isinstance(heads, tuple) else [heads]:  # Two heads are averaged.
        head.weight.mul_(scale)
        head.bias.mul_(scale).add_(shifts)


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
