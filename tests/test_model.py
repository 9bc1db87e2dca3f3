"""What is taken from a student: its frozen features, and a calibrated export to ONNX and timm."""

import numpy as np
import pytest
import timm
import torch
from helpers import picture
from PIL import Image
from scipy.special import expit, logit

from goldcross.base.errors import StudyError
from goldcross.base.hardware import claim_hardware
from goldcross.core.calibration import calibrate
from goldcross.encoders.features import student_features
from goldcross.model.card import ModelCard
from goldcross.model.exported import ExportedModel
from goldcross.training.checkpoints import save_student
from goldcross.training.export import export_model
from goldcross.training.students import Student


@pytest.fixture
def shallow(monkeypatch):
    """Cut the networks with unusual heads down to a few blocks, so that they export quickly."""
    stages = {"depths": (1, 1), "dims": (32, 32), "token_mixers": timm.models.metaformer.Pooling}
    for module, function, tiny in (
        (timm.models.levit, "create_levit", {"depth": (1, 0, 0)}),
        (timm.models.repvit, "_create_repvit", {"embed_dim": (16, 32), "depth": (1, 1)}),
        (timm.models.metaformer, "_create_metaformer", stages),
    ):

        def create(*name, whole=getattr(module, function), tiny=tiny, **given):  # noqa: B008
            return whole(*name, **given | tiny)

        monkeypatch.setattr(module, function, create)


@pytest.mark.parametrize("name", ["test_vit", "efficientvit_m0"])
def test_features_depend_on_the_last_rows(name):
    pixels = np.zeros((2, 28, 28, 3), np.uint8)
    pixels[1, -4:] = 255
    given = None, pixels, np.arange(2), 28, claim_hardware(1)
    ((_, (dark, edged)),) = student_features(f"{name}.untrained", *given)
    assert np.linalg.norm(edged - dark) > 0.01 * np.linalg.norm(dark)


def test_calibration_undoes_a_scale_and_a_shift():
    rng = np.random.default_rng(0)
    chance = rng.uniform(0.02, 0.98, 5000)
    targets = np.eye(2, dtype=bool)[(rng.random(5000) < chance).astype(int)]
    logits = (0.3 * logit(chance) - 0.8)[:, None] * [-1, 1]
    for exclusive in (True, False):
        corrected = calibrate(logits, targets, exclusive=exclusive).log_probabilities(logits)
        assert np.abs(np.exp(corrected[:, 1]) - chance).max() < 0.04


@pytest.mark.parametrize(
    ("name", "size", "task"),
    [
        ("resnet10t.untrained", 32, "multi-label"),
        ("test_vit.untrained", 43, "multi-class"),  # With a border that is wider on one side.
        ("levit_128s.untrained", 32, "multi-label"),  # Two heads, each with a batch norm.
        ("repvit_m0_9.untrained", 32, "multi-label"),  # The same, within one module.
        ("caformer_s18.untrained", 32, "multi-class"),  # A head of two layers.
    ],
)
def test_onnx_and_timm_alone_match_the_student(tmp_path, shallow, name, size, task):
    torch.manual_seed(0)
    student, rng = Student(name, size, 3, None), np.random.default_rng(0)
    for parameter in student.parameters():
        parameter.data += 0.15 * torch.randn_like(parameter)
    pixels = np.stack([picture(rng, 10 * number, size) for number in range(8)])
    for _ in range(20):
        student(torch.from_numpy(pixels))  # Gives batch norm its statistics.
    save_student(student, tmp_path / "student.safetensors", 1)
    card = ModelCard(list("abc"), task, 2, [0, 0.5, -1], intensity_scales={}, readme="", summary="")
    folder = tmp_path / "model"
    export_model(name, tmp_path / "student.safetensors", card, pixels[:2], folder)

    def probabilities(logits):
        return expit(logits.numpy()) if task == "multi-label" else logits.softmax(dim=1).numpy()

    network = timm.create_model(f"local-dir:{folder}", pretrained=True).eval()
    prepare = timm.data.create_transform(**timm.data.resolve_model_data_config(network))
    with torch.no_grad():
        logits = 2 * student.eval()(torch.from_numpy(pixels)) + torch.tensor(card.shifts)
        alone = network(torch.stack([prepare(Image.fromarray(one)) for one in pixels]))
    assert np.ptp(probabilities(logits), axis=0).max() > 0.01
    assert np.abs(probabilities(alone) - probabilities(logits)).max() < 1e-4
    assert np.abs(ExportedModel(folder).probabilities(pixels) - probabilities(logits)).max() < 1e-3
    assert ExportedModel(folder).settings.jpeg_side == 224
    assert b"site-packages" not in (folder / "model.onnx").read_bytes()

    (folder / "model.onnx").write_text("half")
    with pytest.raises(StudyError, match=r"model\.onnx"):
        ExportedModel(folder)
