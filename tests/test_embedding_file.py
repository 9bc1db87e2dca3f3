"""Embeddings that were computed elsewhere."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from helpers import make_dataset

from goldcross.base.errors import StudyError
from goldcross.encoders.embedding_file import read_embedding_file

pytestmark = pytest.mark.usefixtures("project")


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
