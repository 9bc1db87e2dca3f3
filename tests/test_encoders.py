"""Encoders, as tiny random models in local folders."""

import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import timm
import torch
import transformers
from helpers import ROOT, edit, make_dataset
from PIL import Image
from safetensors.torch import load_file, save_file
from test_large_jpegs import photo
from test_vlm import write_naflex

from goldcross.base import hub
from goldcross.base.errors import StudyError
from goldcross.base.hardware import Hardware, claim_hardware
from goldcross.data.index import index_images
from goldcross.data.sources import Source
from goldcross.encoders.embed import embed_rows
from goldcross.encoders.encoder import load_encoder, trial_pixels, try_encoder
from goldcross.encoders.export import OPSET, export_encoder
from goldcross.encoders.settings import EncoderSettings
from goldcross.encoders.vlm import load_model
from goldcross.encoders.weights import fetch_labeler

pytestmark = pytest.mark.usefixtures("project")
OWN, FLOAT32 = EncoderSettings(), Hardware(torch.device("cpu"), bf16=False)
MEAN, STD = [0.4, 0.5, 0.6], [0.2, 0.3, 0.4]
SIZES = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
VIT = SIZES | {"num_hidden_layers": 2, "image_size": 16, "patch_size": 8}
PHOTOS = [f"photos/secret00{number}.png" for number in range(3)]


def write_timm(folder, architecture="test_vit", **options):
    torch.manual_seed(0)
    model = timm.create_model(architecture, num_classes=3, **options).eval()
    config = {"architecture": architecture, "num_classes": 3, "model_args": options}
    config["pretrained_cfg"] = {"input_size": [3, 32, 32], "mean": MEAN, "std": STD}
    Path(folder).mkdir()
    Path(folder, "config.json").write_text(json.dumps(config))
    save_file(model.state_dict(), f"{folder}/model.safetensors")
    return model


def write_vit(folder="vit"):
    return write_timm(folder, img_size=32, depth=2, reg_tokens=2)


def write_transformers(folder, model):
    model.save_pretrained(folder)
    size = {"height": 16, "width": 16}
    transformers.ViTImageProcessor(size=size, image_mean=MEAN, image_std=STD).save_pretrained(
        folder
    )
    return model.eval()


def normalised(pixels):
    return (pixels - torch.tensor(MEAN)[:, None, None]) / torch.tensor(STD)[:, None, None]


@torch.no_grad()
def assert_gives(folder, side, expected, settings=OWN):
    encoder, pixels = load_encoder(folder, settings), trial_pixels(side, 2)
    try_encoder(encoder, folder)
    assert encoder.side == side
    unit = torch.nn.functional.normalize(expected(normalised(pixels)))
    torch.testing.assert_close(encoder(pixels), unit)


def class_and_mean(tokens, prefix):
    return torch.cat([tokens[:, 0], tokens[:, prefix:].mean(dim=1)], dim=1)


def test_a_timm_vit_gives_its_class_token_beside_its_mean_patch_token():
    model = write_vit()
    assert_gives("vit", 32, lambda x: class_and_mean(model.forward_features(x), 3))

    def with_first_block(x):
        first = model.forward_intermediates(x, [0], norm=True, intermediates_only=True)[0]
        return torch.cat([class_and_mean(model.forward_features(x), 3), first.mean((2, 3))], dim=1)

    assert_gives("vit", 32, with_first_block, EncoderSettings(earlier_blocks=(0,)))
    assert load_encoder("vit", EncoderSettings(64))(trial_pixels(64, 1)).shape == (1, 128)


def test_other_networks_give_their_pooled_features():
    model = write_timm("timm-resnet", "test_resnet")
    assert_gives("timm-resnet", 32, lambda x: model.forward_features(x).mean((2, 3)))
    config = transformers.ResNetConfig(embedding_size=8, hidden_sizes=[16], depths=[1])
    other = write_transformers("resnet", transformers.ResNetModel(config))
    assert_gives("resnet", 16, lambda x: other(x).pooler_output.flatten(1))


def test_a_transformers_vit_leaves_out_its_registers_and_needs_no_pooler():
    config = transformers.Dinov2WithRegistersConfig(**VIT, num_register_tokens=2)
    dino = write_transformers("dino", transformers.Dinov2WithRegistersModel(config))
    assert_gives("dino", 16, lambda x: class_and_mean(dino(x).last_hidden_state, 3))
    deeper = load_encoder("dino", EncoderSettings(earlier_blocks=(0,)))
    assert deeper(trial_pixels(16, 1)).shape == (1, 48)
    classifier = transformers.ViTForImageClassification(transformers.ViTConfig(**VIT))
    vit = write_transformers("vit", classifier).vit
    assert_gives("vit", 16, lambda x: class_and_mean(vit(x).last_hidden_state, 1))


def test_a_transformers_clip_gives_its_image_embedding():
    text = SIZES | {"num_hidden_layers": 1, "vocab_size": 8, "bos_token_id": 0, "eos_token_id": 2}
    config = transformers.CLIPConfig(text_config=text, vision_config=VIT, projection_dim=8)
    clip = write_transformers("hf-clip", transformers.CLIPModel(config))
    assert_gives("hf-clip", 16, lambda x: clip.get_image_features(x).pooler_output)


def make_clip_stretch():
    edit(Path("clip/open_clip_config.json"), "{", '{"preprocess_cfg": {"resize_mode": "squash"}, ')


@torch.no_grad()
def test_a_labeler_that_stretches_gives_the_encoders_vectors():
    make_clip_stretch()
    picture, encoder = Image.open(PHOTOS[0]).resize((40, 23)), load_encoder("clip", OWN)
    labeler = load_model("clip")
    expected = torch.nn.functional.normalize(labeler.embed_images([labeler.preprocess(picture)]))
    torch.testing.assert_close(encoder.embed_images([encoder.preprocess(picture)]), expected)


@pytest.mark.parametrize("folder", ["vit", "clip"])
def test_a_missing_weight_is_refused(folder):
    write_vit()
    (file,) = Path(folder).glob("*.safetensors")
    weights = load_file(file)
    del weights[max(name for name in weights if name.endswith("weight"))]
    save_file({name: tensor.clone() for name, tensor in weights.items()}, file)
    with pytest.raises(StudyError, match="weights are missing or damaged"):
        load_encoder(folder, OWN)


def test_a_model_that_reads_no_images_is_refused():
    config = transformers.BertConfig(vocab_size=8, num_hidden_layers=1, **SIZES)
    write_transformers("bert", transformers.BertModel(config))
    with pytest.raises(StudyError, match="fails as an encoder on a trial batch"):
        try_encoder(load_encoder("bert", OWN), "bert")


def test_a_model_that_takes_no_square_image_is_refused():
    write_naflex(Path("naflex"))
    with pytest.raises(StudyError, match=r"takes no square images.*encoders"):
        load_encoder("naflex", OWN)


@pytest.mark.parametrize("folder", ["vit", "clip", "dino"])
@torch.no_grad()
def test_the_onnx_file_gives_the_same_vectors_and_names_no_path(folder):
    write_vit()
    config = transformers.Dinov2Config(**VIT | {"image_size": 32})
    write_transformers("dino", transformers.Dinov2Model(config))
    encoder = load_encoder(folder, OWN)
    export_encoder(encoder, folder, "out/encoder.onnx")
    (file,) = Path("out").iterdir()
    session = onnxruntime.InferenceSession(file)
    for count in (1, 5):
        pixels = trial_pixels(encoder.side, count)
        (found,) = session.run(["embedding"], {"pixels": pixels.numpy()})
        np.testing.assert_allclose(found, encoder(pixels), atol=1e-5)
    assert {own.domain: own.version for own in onnx.load(file).opset_import} == {"": OPSET}
    assert not any(
        str(path).encode() in file.read_bytes() for path in (ROOT, sys.prefix, Path.cwd())
    )


def test_a_timm_name_is_fetched_from_its_repository(monkeypatch):
    write_vit()
    files = ["config.json", "model.safetensors"]
    monkeypatch.setattr(hub, "list_files", lambda repo, revision: ("abc", files))
    monkeypatch.setattr(hub, "fetch_files", lambda *given: shutil.copytree("vit", given[-1]))
    fetch_labeler("resnet18", None, "fetched")
    assert Path("fetched/revision.txt").read_text() == "timm/resnet18.a1_in1k@abc"
    for typo, meant in (("siglp", "siglip"), ("resnet18.a1_in1", "resnet18.a1_in1k")):
        with pytest.raises(StudyError, match=f"Did you mean '{meant}'"):
            fetch_labeler(typo, None, "other")


def embedded(folder, settings, hardware):
    """The vectors of the images in the folder `few`, in the order of their names."""
    index = index_images(source := Source("few", "cache"))
    digests = np.array(list(index.values()), np.uint64)
    dataset = replace(make_dataset([0] * len(index)), image=np.array(list(index)), digest=digests)
    batches = embed_rows(folder, settings, source, dataset, dataset.row, hardware)
    rows, vectors = map(np.concatenate, zip(*batches, strict=True))
    return vectors[rows.argsort()][dataset.row]


@pytest.mark.parametrize(("folder", "settings"), [("vit", OWN), ("clip", None)])
def test_a_gpu_or_bf16_embeds_as_float32_on_a_cpu_does(folder, settings):
    if (fast := claim_hardware(2)) == FLOAT32:
        pytest.skip("needs a GPU, or a CPU with bf16")
    write_vit()
    shutil.copytree("photos", "few")
    found, expected = (embedded(folder, settings, own) for own in (fast, FLOAT32))
    assert np.abs(found - expected).mean() < 0.3 * expected.std(axis=0).mean()


@pytest.mark.parametrize(("folder", "settings"), [("vit", OWN), ("clip", None)])
def test_only_a_very_large_jpeg_is_reduced_and_its_vector_hardly_moves(folder, settings):
    write_vit()
    Path("few").mkdir()
    for number, side in enumerate((1344, 1343)):
        photo(side, 1400, seed=number).save(path := f"few/{side}.jpg")
        Image.open(path).save(f"few/{side}.png", compress_level=1)
    kept, kept_whole, reduced, whole = embedded(folder, settings, FLOAT32)
    np.testing.assert_allclose(kept, kept_whole, atol=1e-6)
    assert 1e-6 < np.linalg.norm(reduced - whole) < 0.05 * np.linalg.norm(kept - whole)
