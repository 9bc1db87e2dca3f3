"""How a study's encoders are planned and run as jobs."""

import json
import re
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, SMALL_STUDY, STUDY, launch, plan_study
from test_encoders import PHOTOS, make_clip_stretch, write_vit

import goldcross
from goldcross.base.errors import StudyError
from goldcross.base.files import read_arrays
from goldcross.encoders import embed
from goldcross.runs import planning
from goldcross.runs.plan import GRID, PREPARE
from goldcross.runs.trials import trials_before
from goldcross.stages._encoders import plan_encoders

pytestmark = pytest.mark.usefixtures("project")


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
    cached = set(Path("resources/embeddings").glob("*/*"))
    whole = goldcross.embed("photos", "vit")
    assert whole.names == names
    assert set(Path("resources/embeddings").glob("*/*")) == cached
    np.testing.assert_array_equal(goldcross.embed(PHOTOS[::-1], "vit"), whole[2::-1])
