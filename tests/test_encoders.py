"""Encoders, as tiny random models in local folders."""

import json
import pickle
import re
import shutil
import sys
import zipfile
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
import timm
import torch
import transformers
from helpers import ROOT, SMALL_STUDY, STUDY, edit, launch, make_dataset, plan_study
from PIL import Image
from safetensors.torch import load_file, save_file
from test_vlm import write_naflex

import goldcross
from goldcross.base import hub
from goldcross.base.errors import StudyError
from goldcross.base.files import read_arrays
from goldcross.encoders import embed
from goldcross.encoders.embedding_file import read_embedding_file
from goldcross.encoders.encoder import load_encoder, trial_pixels, try_encoder
from goldcross.encoders.export import OPSET, export_encoder
from goldcross.encoders.settings import EncoderSettings
from goldcross.encoders.vlm import load_model
from goldcross.encoders.weights import fetch_labeler
from goldcross.runs import planning
from goldcross.runs.plan import GRID, PREPARE
from goldcross.runs.trials import trials_before
from goldcross.stages._encoders import plan_encoders

pytestmark = pytest.mark.usefixtures("project")
OWN = EncoderSettings()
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


def read_given(names, embedding, images=("a/1.png", "a/2.png", "b/2.png", "b/copy.png")):
    """The last image has the same content as the first."""
    np.savez("given.npz", image=names, embedding=embedding)
    digests = np.array([9, 5, 7, 9], np.uint64)
    dataset = replace(make_dataset(np.eye(2)[[0, 1, 0, 1]]), image=np.array(images), digest=digests)
    return read_embedding_file(Path("given.npz"), dataset, None)[dataset.row]


NAMES = ["b/2", "1.PNG", "a\\2.png"]


def test_given_embeddings_are_matched_by_name(caplog):
    found = read_given([*NAMES, "other.png"], np.arange(8).reshape(4, 2))
    assert found.dtype == np.float32
    assert found[:, 0].tolist() == [2, 4, 0, 2]
    assert "left out 1 row with no image in the data set: other.png" in caplog.text
    numbered = read_given([3, 1, 2], [[3], [1], [2]], ("01.png", "02.png", "03.png", "04.png"))
    assert numbered[:, 0].tolist() == [1, 2, 3, 1]


@pytest.mark.parametrize(
    ("names", "embedding", "message"),
    [
        (NAMES[:2], np.ones((2, 2)), "no row for a/2.png"),
        (NAMES, [[1.0], [np.nan], [1e300]], "NaN or infinite values for 1.PNG, a"),
        ([*NAMES, "a/1"], np.ones((4, 2)), "rows 1 and 3 are both for 'a/1.png'"),
        ([*NAMES, "2.png"], np.ones((4, 2)), "'2.png' could be a/2.png, b/2.png"),
        (NAMES, np.ones((2, 3)), r"must be numbers of shape \(3, width\)"),
        (NAMES, np.ones(3), "must be numbers of shape"),
        (NAMES, np.ones((3, 0)), "must be numbers of shape"),
        (NAMES, np.full((3, 2), "1"), "must be numbers of shape"),
        ([NAMES], np.ones((3, 2)), "`image` must be a list of names"),
        (np.array(NAMES, object), np.ones((3, 2)), "holds Python objects"),
    ],
)
def test_bad_embeddings_are_refused(names, embedding, message):
    with pytest.raises(StudyError, match=message):
        read_given(names, embedding)


def test_a_file_without_the_two_arrays_is_refused():
    np.savez("other.npz", features=np.ones((2, 2)))
    for name, message in (("other.npz", "but has features"), ("gold.csv", r"is no \.npz file")):
        with pytest.raises(StudyError, match=message):
            read_embedding_file(Path(name), make_dataset(np.eye(2)), None)


def write_study(encoders=None, study=STUDY):
    listed = f"    encoders: {encoders}\n" if encoders else ""
    Path("own.yaml").write_text(study.replace("    size: 16\n", f"    size: 16\n{listed}"))


@pytest.fixture
def planned(monkeypatch):
    def plan(encoders=None, study=STUDY):
        found = []
        monkeypatch.setattr(
            planning, "plan_encoders", lambda *own: found.extend(plan_encoders(*own))
        )
        write_study(encoders, study)
        plan = plan_study("own.yaml", all_goals=True, check_students=False)
        plan.require(PREPARE)
        return found, plan

    return plan


def labelers_embeddings():
    return set(plan_study("own.yaml", check_students=False).jobs.get("embed", ()))


def test_the_default_is_the_labelers_models_and_dinov2(planned):
    encoders, _ = planned()
    assert [own.name for own in encoders] == ["clip", "dinov2-small"]
    assert encoders[0].description == "the local model clip"
    assert len(labelers_embeddings() - {own.vectors.key for own in encoders}) == 1  # It crops.
    for study in (SMALL_STUDY, STUDY + "decision: {labeler: vendor}"):
        encoders, _ = planned(study=study)
        assert [(own.name, own.licence) for own in encoders] == [
            ("siglip", "Apache-2.0"),
            ("dinov2-small", "Apache-2.0"),
        ]


@pytest.mark.parametrize("model", ["siglip", "siglip2", "google/siglip-base-patch16-224", "./clip"])
def test_a_labeler_that_stretches_shares_its_job(planned, model):
    make_clip_stretch()
    (encoder,), plan = planned(model, STUDY.replace("./clip", model))
    assert labelers_embeddings() == {encoder.vectors.key} == plan.jobs["embed"].keys()
    spec = json.loads(plan.jobs["embed"][encoder.vectors.key].spec)
    assert spec.keys() == {"code", "layout", "model", "pictures"}


def test_the_export_depends_on_the_model_alone(planned):
    (before,), _ = planned("vit_small_patch14_dinov2.lvd142m")
    Path("photos/secret179.png").unlink()
    (after,), _ = planned("dinov2-small")
    assert before.onnx == after.onnx
    assert before.vectors != after.vectors


def test_long_jobs_wait_for_the_encoders_trials_but_not_in_a_grid(planned):
    np.savez("uni.npz", image=["a"], embedding=[[1]])
    encoders, plan = planned("[resnet18, dinov2-small, {embeddings: uni.npz}]")
    assert [own.onnx is None for own in encoders] == [False, False, True]
    trials = Counter(own.rule for own in trials_before("embed", "decide", plan.jobs))
    assert (trials["try_encoder"], trials["read_embeddings"]) == (1, 1)
    assert {own.rule for own in trials_before("embed", GRID, plan.jobs)} == {"prompts"}


@pytest.mark.parametrize(
    ("encoders", "message"),
    [
        ("dinov2-smal", "Did you mean 'dinov2-small'"),
        ("./nowhere", "is no catalog name"),
        ("[siglip, timm/ViT-B-16-SigLIP]", "is there twice"),
        ("uni.npz", r"write \{embeddings: uni.npz\}"),
        ("{embeddings: uni.npz}", "does not exist"),
        ("{embeddings: photos}", "is a folder"),
        ("{embedding: uni.npz}", "Did you mean 'embeddings'"),
        ("resnet18.untrained", "must be pretrained"),
    ],
)
def test_a_bad_encoder_is_refused_with_its_place(planned, encoders, message):
    with pytest.raises(StudyError, match=rf"own\.yaml.*encoders.*{message}"):
        planned(encoders)


def snakemake(*arguments):
    command = ["snakemake", "-s", ROOT / "Snakefile", *arguments, "--config", "study=own.yaml"]
    return launch(*command, "-c", "1").stdout


def due_rules(*targets):
    return Counter(re.findall(r"^(?:local)?rule (\w+):", snakemake(*targets, "-n"), re.MULTILINE))


def test_prepare_fetches_the_encoders_and_a_grid_does_not():
    write_study(study=SMALL_STUDY)
    assert not due_rules().keys() & {"fetch_labeler", "embed", "try_encoder", "encoder_onnx"}
    write_study(study=SMALL_STUDY.partition("experiments")[0])
    assert due_rules("prepare")["fetch_labeler"] == 2


def test_the_workflow_and_python_share_their_vectors(planned, monkeypatch):
    write_vit()
    names = sorted(path.name for path in Path("photos").iterdir())
    np.savez("uni.npz", image=names, embedding=np.ones((len(names), 3)))
    (vit, given), _ = planned("[./vit, {embeddings: uni.npz}]", SMALL_STUDY)
    outputs = [f"resources/embeddings/{vit.vectors.key}.npz"]
    outputs += [f"results/own/work/read_embeddings/{given.vectors.key}.npz"]
    snakemake(*outputs, f"resources/encoders/{vit.onnx.key}.onnx")
    assert [read_arrays(path)["vectors"].shape for path in outputs] == [(180, 128), (180, 3)]
    monkeypatch.delattr(embed, "load_encoder")
    whole = goldcross.embed("photos", "vit")
    assert whole.names == names
    assert list(Path("resources/embeddings").glob("*/*")) == [Path(outputs[0])]
    np.testing.assert_array_equal(goldcross.embed(PHOTOS[::-1], "vit"), whole[2::-1])


def test_embed_takes_lists_files_and_archives():
    write_vit()
    listed = [PHOTOS[2], Path(PHOTOS[0]), Image.open(PHOTOS[1]), PHOTOS[2]]
    found = goldcross.embed(listed, ["vit", Path("clip")], resources="cache")
    assert (found.shape, found.widths, found.encoders) == ((4, 136), [128, 8], ["vit", "clip"])
    assert found.names == [PHOTOS[2], PHOTOS[0], "<image 2>.png", PHOTOS[2]]
    assert pickle.loads(pickle.dumps(found)).widths == found.widths
    assert type(found[:2]) is type(found + 1) is np.ndarray
    with zipfile.ZipFile("photos.zip", "w") as archive:
        for name in reversed(PHOTOS):
            archive.write(name)
    zipped = goldcross.embed("photos.zip", "vit", resources="cache")
    assert zipped.names == PHOTOS
    np.testing.assert_allclose(zipped, found[[1, 2, 0], :128], atol=0.01)
    np.testing.assert_array_equal(goldcross.embed(PHOTOS[0], "vit", resources="cache"), zipped[:1])
    deep = Image.fromarray(np.arange(256, dtype=np.uint16).reshape(16, 16) * 16)
    assert goldcross.embed(deep, "vit", resources="cache").shape == (1, 128)
    assert not Path("resources").exists()


@pytest.mark.parametrize(
    ("images", "message"),
    [
        ("nowhere", "does not exist"),
        ([], "is empty"),
        (["photos"], "photos is no image file"),
        ([PHOTOS[0], "broken.png"], "broken.png is damaged"),
        ([PHOTOS[0], "gold.csv"], "gold.csv is not an image"),
        (np.zeros((2, 4, 4, 3)), "item 0 is a ndarray"),
    ],
)
def test_embed_skips_no_image(images, message):
    Path("broken.png").write_text("no picture")
    with pytest.raises(StudyError, match=message):
        goldcross.embed(images, "clip")


def test_the_package_imports_no_torch():
    program = "import sys; from goldcross import embed; assert 'torch' not in sys.modules"
    launch(sys.executable, "-c", program)
