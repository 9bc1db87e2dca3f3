"""The cache of vectors, and the jobs that share the embedding of a large pool."""

import re
from pathlib import Path

import numpy as np
import pytest
from helpers import launch, picture, plan_study, save_picture
from hypothesis import given
from hypothesis import strategies as st

from goldcross.base.errors import StudyError
from goldcross.base.files import read_arrays
from goldcross.encoders.cache import VectorCache
from goldcross.jobs.demand import embedding_demand
from goldcross.jobs.machine import Machine


def vectors_of(digests):
    return np.column_stack([digests % 1009, digests % 1013]).astype(np.float32)


def embedder(digests, asked, fail_after=None):
    """It embeds two images at a time, last first, and lists them in `asked`."""

    def embed(positions):
        for start in range(0, len(positions), 2):
            if start == fail_after:
                raise KeyboardInterrupt
            batch = positions[::-1][start : start + 2]
            asked.extend(digests[batch].tolist())
            yield batch, vectors_of(digests[batch])

    return embed


@given(st.lists(st.tuples(st.sets(st.integers(0, 30), min_size=1), st.integers(1, 4)), max_size=4))
def test_any_sets_in_any_shards_embed_each_image_once(tmp_path_factory, sets):
    cache, asked, seen = VectorCache(tmp_path_factory.mktemp("cache")), [], set()
    for numbers, shards in sets:
        digests = np.array([2**64 - 1 - number for number in numbers], np.uint64)
        for shard in range(shards):
            cache.fill(digests, embedder(digests, asked), 5, slice(shard, None, shards))
        seen |= set(digests.tolist())
        twice = np.tile(digests, 2)
        np.testing.assert_array_equal(cache.read(twice), vectors_of(twice))
    assert sorted(asked) == sorted(seen)


@pytest.mark.parametrize(("minutes", "shards"), [(0, 3), (5, 1)])
def test_an_interrupted_embedding_resumes(tmp_path, minutes, shards):
    cache, asked, digests = VectorCache(tmp_path), [], np.arange(11, dtype=np.uint64)
    with pytest.raises(KeyboardInterrupt):
        cache.fill(digests, embedder(digests, asked, fail_after=6), minutes)
    assert len(list(tmp_path.iterdir())) == shards
    with pytest.raises(StudyError, match="has lost files"):
        cache.read(digests)
    cache.fill(digests, embedder(digests, asked), minutes)
    assert sorted(asked) == list(range(11))
    np.testing.assert_array_equal(cache.read(digests), vectors_of(digests))


@pytest.mark.parametrize(
    ("machine", "new", "shards"),
    [
        (Machine.local(64, 0, []), 300_000, 1),
        (Machine.local(2, 32, []), 300_000, 1),
        (Machine.local(16, 32, []), 300_000, 4),
        (Machine.local(16, 1, []), 300_000, 1),
        (Machine.local(16, 32, []), 2_000, 1),
        (Machine.of_cluster(4, 1), 100_000, 5),
        (Machine.of_cluster(4, 1), 100, 1),
        (Machine.of_cluster(4, 0), 100_000, 16),
    ],
)
def test_only_a_long_embedding_is_divided(machine, new, shards):
    assert machine.shards(embedding_demand(300_000, new)) == shards


def test_a_file_that_each_shard_would_unpack_is_not_divided(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    jobs, cluster = plan_study("paper").jobs["embed"].values(), Machine.of_cluster(4, 1)
    is_divided = {
        job.inputs["labels"].key.rpartition("-")[0]: cluster.shards(job.demand) > 1 for job in jobs
    }
    assert (is_divided["pcam"], is_divided["chest"]) == (False, True)


@pytest.mark.slow
def test_shards_give_the_vectors_of_one_job_and_a_new_image_is_embedded_alone(project):
    def run(*settings, study="tiny.yaml", until="embed"):
        options = "--until", until, "--verbose", "--config", *settings
        printed = launch("goldcross", "run", study, *options).stderr
        return sorted(re.findall(r"Embedding (\d+) images; (\d+) are", printed))

    def embedding(resources="resources"):
        ((key, job),) = plan_study("tiny.yaml", resources=resources).jobs["embed"].items()
        return Path(resources, "embeddings", f"{key}.npz"), job.demand.decoded

    # The job that gathers the shards, and the shards.
    assert run("shards=3") == [("0", "180"), *[("60", "0")] * 3]
    assert run(study="small.yaml", until="features") == [("180", "0")]
    sharded = read_arrays(embedding()[0])["vectors"]
    assert not list(Path("resources").rglob("*-of-*"))

    save_picture(Path("photos/secret170.png"), picture(np.random.default_rng(1)))
    assert embedding()[1] == 1
    assert run("shards=3") == run(study="small.yaml", until="features") == [("1", "179")]
    run("resources=other")
    whole, reused = (read_arrays(embedding(own)[0]) for own in ("other", "resources"))
    gap = np.abs(reused["vectors"] - whole["vectors"]).mean()
    assert gap < 0.3 * whole["vectors"].std(axis=0).mean()
    assert len(np.unique(np.vstack([sharded, reused["vectors"]]), axis=0)) == 181
