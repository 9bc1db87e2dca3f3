"""Both model formats, as random models in the files of BiomedCLIP and PubMedCLIP, offline."""

import hashlib
import json
import os
import shutil
import string
from dataclasses import replace
from pathlib import Path

import numpy as np
import open_clip
import pytest
import torch
import transformers
from helpers import make_dataset, write_clip
from PIL import Image
from scipy.special import softmax

from goldcross.base import catalog, hub
from goldcross.base.errors import StudyError
from goldcross.base.files import read_arrays, write_arrays
from goldcross.base.hardware import claim_hardware
from goldcross.data.index import index_images
from goldcross.data.sources import Source
from goldcross.encoders.cache import VectorCache
from goldcross.encoders.embed import embed_rows
from goldcross.encoders.vlm import load_model
from goldcross.encoders.weights import fetch_labeler
from goldcross.jobs.config import Config
from goldcross.jobs.stage import Job
from goldcross.stages import prompts, score

PROMPTS = prompts.Spec(
    model="model",
    templates=["a {} spot", "{}"],
    prompts={"c1": ["bright", "pale"], "c0": ["dark"]},
    negative_prompts={"c0": ["bright"]},
)
BERT = "microsoft/BiomedNLP-BiomedBERT-base-uncased-abstract"
SIZES = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 2}
SIZES["num_hidden_layers"] = 1
MEAN_AND_STD = [0.48145466, 0.4578275, 0.40821073], [0.26862954, 0.26130258, 0.27577711]
WEIGHTS = {"biomedclip": "open_clip_pytorch_model.bin", "pubmedclip": "pytorch_model.bin"}
pytestmark = pytest.mark.usefixtures("project")


def job_for(output):
    return Job("key", "{}", [Path(output)], {}, Config("tiny.yaml"))


def write_classifier():
    prompts.run(job_for("classifier.npz"), PROMPTS, weights=Path("model"))


def scores_of(dataset):
    dataset.save(labels := Path("labels.npz"))
    inputs = {"classifier": Path("classifier.npz"), "embeddings": Path("embedded/all.npz")}
    score.run(job_for("scores.npz"), score.Spec(None, None, None), labels=labels, **inputs)
    return read_arrays("scores.npz")["scores"]


def write_json(path, content):
    path.write_text(json.dumps(content))


def write_words(folder):
    words = "[PAD] [UNK] [CLS] [SEP] [MASK] a spot bright pale dark no"
    (folder / "vocab.txt").write_text(words.replace(" ", "\n"))
    write_json(folder / "tokenizer_config.json", {"tokenizer_class": "BertTokenizer"})


def write_biomedclip(folder):
    """A timm tower, a BERT whose configuration is in another repository, and an old checkpoint."""
    tower = Path("hub", BERT)
    transformers.BertConfig(vocab_size=20, **SIZES).save_pretrained(tower)
    write_words(folder)
    vision = {"timm_model_name": "test_vit", "timm_pool": "", "timm_proj": "linear"}
    text = {"hf_proj_type": "mlp", "hf_pooler_type": "cls_last_hidden_state_pooler"}

    def configure(bert):
        names = {"hf_model_name": bert, "hf_tokenizer_name": bert, "context_length": 256}
        towers = {"vision_cfg": vision | {"image_size": 160}, "text_cfg": text | names}
        config = {"model_cfg": {"embed_dim": 8, **towers}}
        config["preprocess_cfg"] = dict(zip(("mean", "std"), MEAN_AND_STD, strict=True))
        write_json(folder / "open_clip_config.json", config)

    configure(str(tower))
    model, _, preprocess = open_clip.create_model_and_transforms(
        f"local-dir:{folder}", pretrained_text=False
    )
    model.logit_scale.data.fill_(4.4454)
    old = {"text.transformer.embeddings.position_ids": torch.arange(512)[None]}
    torch.save(model.state_dict() | old, folder / WEIGHTS["biomedclip"])
    tokenize = open_clip.get_tokenizer(f"local-dir:{folder}")
    assert tokenize(["a dark spot"])[0, :6].tolist() == [2, 5, 9, 6, 3, 0]
    configure(BERT)
    return open_clip_forward(model.eval(), preprocess, tokenize)


def open_clip_forward(model, preprocess, tokenize):
    def forward(pictures, texts):
        return model(torch.stack(list(map(preprocess, pictures))), tokenize(texts))[:3]

    return forward


def write_pubmedclip(folder):
    """A CLIPModel with an old processor file, and a tokenizer that states no length."""
    letters = [*string.ascii_lowercase, *(f"{letter}</w>" for letter in string.ascii_lowercase)]
    tokens = [*letters, "<|startoftext|>", "<|endoftext|>"]
    write_json(folder / "vocab.json", {token: number for number, token in enumerate(tokens)})
    (folder / "merges.txt").write_text("#version: 0.2\n")
    write_json(folder / "tokenizer_config.json", {"tokenizer_class": "CLIPTokenizer"})
    processor = {"feature_extractor_type": "CLIPFeatureExtractor", "size": 32, "crop_size": 32}
    processor |= dict(zip(("image_mean", "image_std"), MEAN_AND_STD, strict=True))
    write_json(folder / "preprocessor_config.json", processor | {"resample": 3})
    config = transformers.CLIPConfig(
        text_config=SIZES | {"vocab_size": len(tokens), "bos_token_id": 0, "eos_token_id": 2},
        vision_config=SIZES | {"image_size": 32, "patch_size": 8},
        projection_dim=8,
    )
    config.save_pretrained(folder)
    model = transformers.CLIPModel(config).eval()
    torch.save(model.state_dict(), folder / WEIGHTS["pubmedclip"])
    (folder / "tf_model.h5").write_text("605 MB that nobody needs")
    process = transformers.CLIPProcessor.from_pretrained(folder)

    def forward(pictures, texts):
        output = model(**process(text=texts, images=pictures, padding=True, return_tensors="pt"))
        return output.image_embeds, output.text_embeds, model.logit_scale.exp()

    return forward


def write_naflex(folder):
    """SigLIP 2 in transformers' format, whose processor gives patches, a mask and a grid."""
    folder.mkdir()
    tokens = ["<pad>", "<eos>", "<bos>", "<unk>", "<mask>", "▁", *string.ascii_lowercase]
    vocabulary = {token: number for number, token in enumerate(tokens)}
    transformers.Siglip2Tokenizer(vocab=vocabulary, merges=[]).save_pretrained(folder)
    config = transformers.Siglip2Config(
        text_config=SIZES | {"vocab_size": len(tokens), "max_position_embeddings": 24},
        vision_config=SIZES | {"num_patches": 16, "patch_size": 4},
    )
    model = transformers.Siglip2Model(config).eval()
    model.logit_scale.data.fill_(3)
    model.save_pretrained(folder)
    process = transformers.Siglip2ImageProcessor(patch_size=4, max_num_patches=16)
    process.save_pretrained(folder)
    tokenize = transformers.AutoTokenizer.from_pretrained(folder)

    def forward(pictures, texts):
        tokens = tokenize(texts, padding="max_length", max_length=24, return_tensors="pt")
        output = model(**process(pictures, return_tensors="pt"), **tokens)
        return output.image_embeds, output.text_embeds, model.logit_scale.exp()

    return forward


def write_open_clip_naflex(folder):
    """open_clip's own configuration of SigLIP 2 NaFlex, made tiny."""
    folder.mkdir()
    write_words(folder)
    config = open_clip.get_model_config("ViT-B-16-SigLIP2-naflex") | {"embed_dim": 16}
    trunk = {"embed_dim": 16, "depth": 1, "num_heads": 2}
    config["vision_cfg"] |= {"image_size": 32, "image_seq_len": 4, "timm_model_kwargs": trunk}
    config["text_cfg"] |= {"vocab_size": 20, "width": 16, "heads": 2, "layers": 1}
    write_json(folder / "open_clip_config.json", {"model_cfg": config})
    model = open_clip.create_model(f"local-dir:{folder}")
    torch.save(model.state_dict(), folder / "open_clip_pytorch_model.bin")


@pytest.fixture
def fetch(monkeypatch):
    """Fetch a catalog model from a hub of folders, which is then gone."""

    def list_files(repo, revision):
        assert revision == catalog.pinned(repo).revision is not None
        return revision, [path.name for path in Path("hub", repo).iterdir()]

    def fetch_files(repo, commit, names, folder):
        folder.mkdir(exist_ok=True)
        for name in names:
            shutil.copy(Path("hub", repo, name), folder)

    def fetch(name, *, genuine=True):
        repo = catalog.labeler_repo(name)
        (folder := Path("hub", repo)).mkdir(parents=True)
        torch.manual_seed(0)
        forward = {"biomedclip": write_biomedclip, "pubmedclip": write_pubmedclip}[name](folder)
        if genuine:
            checksum = hashlib.sha256((folder / WEIGHTS[name]).read_bytes()).hexdigest()
            pin = replace(catalog.pinned(repo), sha256=checksum)
            monkeypatch.setitem(catalog._BY_REPO, repo, pin)
        fetch_labeler(repo, catalog.pinned(repo).revision, "model")
        shutil.rmtree("hub")
        return forward

    monkeypatch.setattr(hub, "list_files", list_files)
    monkeypatch.setattr(hub, "fetch_files", fetch_files)
    return fetch


@pytest.mark.parametrize("name", ["plain open_clip", "open_clip naflex", "naflex", *WEIGHTS])
def test_scores_are_the_librarys_own(name, fetch, monkeypatch):
    if name in WEIGHTS:
        forward = fetch(name)
        assert not Path("model/tf_model.h5").exists()
    elif name == "naflex":
        torch.manual_seed(0)
        forward = write_naflex(Path("model"))
        for number, path in enumerate(sorted(Path("photos").iterdir())):
            Image.open(path).resize((16, 6 + number % 30)).save(path)  # Their grids now differ.
    else:
        torch.manual_seed(0)
        (write_clip if name == "plain open_clip" else write_open_clip_naflex)(Path("model"))
        model, preprocess = open_clip.create_model_from_pretrained("local-dir:model")
        forward = open_clip_forward(
            model.eval(), preprocess, open_clip.get_tokenizer("local-dir:model")
        )
    source = Source("photos", "cache")
    index = dict(sorted(index_images(source).items(), key=lambda item: item[1])[:20])
    digests = np.array(list(index.values()), np.uint64)
    dataset = replace(make_dataset([0, 1] * 10), image=np.array(list(index)), digest=digests)
    hardware = replace(claim_hardware(2, device="cpu"), bf16=False)
    cache = VectorCache(Path("embedded"))
    cache.fill(digests, lambda rows: embed_rows("model", None, source, dataset, rows, hardware), 5)
    write_arrays("embedded/all.npz", vectors=cache.read(digests))
    write_classifier()

    @torch.no_grad()
    def logits(*words):
        pictures = [Image.open(f"photos/{image}") for image in index]
        images, texts, scale = forward(pictures, [t for w in words for t in (f"a {w} spot", w)])
        return (scale * torch.cosine_similarity(images, texts.mean(dim=0))).numpy()

    def expected(*sides):
        return pytest.approx(softmax([logits(*side) for side in sides], axis=0)[0], abs=1e-4)

    scores = scores_of(dataset)
    assert np.ptp(scores[:, 0]) > 1e-3
    assert scores[:, 0] == expected(["dark"], ["bright", "pale"])
    findings = scores_of(replace(dataset, task="multi-label"))
    assert findings[:, 0] == expected(["dark"], ["bright"])
    assert findings[:, 1] == expected(["bright", "pale"], ["no bright", "no pale"])


class Payload:
    def __reduce__(self):
        return os.mkdir, ("ran",)


@pytest.mark.parametrize("name", WEIGHTS)
def test_missing_weights_or_words_are_an_error_not_a_random_model(name, fetch):
    fetch(name)
    path = Path("model", WEIGHTS[name])
    weights = torch.load(path)
    lacking = {key: value for key, value in weights.items() if "proj" not in key}
    reshaped = weights | {key: torch.zeros(3, 3) for key in weights.keys() - lacking}
    for damaged in (lacking, reshaped, weights | {"code": Payload()}, None):
        path.unlink() if damaged is None else torch.save(damaged, path)
        with pytest.raises(StudyError, match="weights are missing or damaged"):
            load_model("model")
    assert not Path("ran").exists()
    torch.save(lacking, path)
    with pytest.raises(StudyError, match="proj"):  # torch names the layers on its second line.
        load_model("model")
    torch.save(weights, path)
    next(Path("model").glob("vocab.*")).unlink()
    with pytest.raises(StudyError, match="no vocabulary"):
        load_model("model")


def test_other_weights_than_the_pinned_ones_are_refused(fetch):
    with pytest.raises(StudyError, match="has the sha256"):
        fetch("pubmedclip", genuine=False)
    assert not Path("model").exists()


@pytest.mark.parametrize("own_words", [False, True])
def test_a_borrowed_tokenizer_comes_with_the_config_that_names_its_class(fetch, own_words):
    bert, clip = Path("hub", BERT), Path("hub", repo := catalog.labeler_repo("siglip"))
    transformers.BertConfig(vocab_size=20, **SIZES).save_pretrained(bert)
    text = {"context_length": 8, "vocab_size": 20, "width": 16, "heads": 2, "layers": 1}
    clip.parent.mkdir()
    write_clip(clip, text | {"hf_tokenizer_name": BERT})
    for folder in [bert, clip][: 1 + own_words]:
        write_words(folder)
        write_json(folder / "tokenizer_config.json", {"do_lower_case": True})
    fetch_labeler(repo, catalog.pinned(repo).revision, "model")
    model = load_model("model")
    assert isinstance(model.network, open_clip.CLIP)
    tokens = torch.tensor([[2, 5, 9, 6, 3, 0, 0, 0]])
    assert torch.equal(model.embed_texts(["A dark spot"]), model.network.encode_text(tokens))


def test_a_model_that_fails_on_images_is_refused_with_its_prompts():
    write_naflex(Path("model"))
    transformers.Siglip2ImageProcessor(patch_size=8).save_pretrained("model")
    with pytest.raises(StudyError, match=r"fails on a trial batch \(.*shapes.*Choose another"):
        write_classifier()


def test_a_model_that_reads_no_images_is_refused():
    transformers.BertModel(transformers.BertConfig(vocab_size=9, **SIZES)).save_pretrained("bert")
    with pytest.raises(StudyError, match="BertModel matches no images"):
        load_model("bert")


def test_an_unreachable_hub_is_explained():
    with pytest.raises(StudyError, match="Could not fetch 'lab/clip'"):
        fetch_labeler("lab/clip", None, "fetched")
