"""The quick ways through JSON agree with the plain ones."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from service.api.json_inputs import read_inputs
from service.api.json_reader import read_json
from service.api.json_tensors import to_array, write_json
from service.artifact import Artifact, Batching, TensorSpec
from service.errors import InvalidInputError
from service.runtime.feeds import check_feed

seeded = settings(derandomize=True, deadline=None, max_examples=300)
LARGE = b" " * 10_000  # Takes a document to the reader for large ones.
SHAPES = arrays.array_shapes(min_dims=0, min_side=0, max_side=3)
DTYPES = st.sampled_from(["bool", "uint8", "int32", "int64", "float16", "float32", "float64"])
DOCUMENTS = st.recursive(
    st.integers(-(2**63), 2**63 - 1) | st.floats() | st.booleans() | st.sampled_from(["[", "a"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab[\0"), inner),
)


def _plain(value):
    return json.loads(json.dumps(value, default=np.ndarray.tolist), parse_constant=str)


@seeded
@given(DOCUMENTS)
def test_large_documents_read_as_json_loads_does(document):
    assert _plain(read_json(json.dumps(document).encode() + LARGE)) == _plain(document)


@seeded
@given(arrays.arrays(DTYPES, SHAPES), st.sampled_from([b"", LARGE]), st.booleans())
def test_tensors_survive_a_round_trip(array, padding, transposed):
    array = array.T if transposed else array
    data = read_json(write_json({"data": array}) + padding)["data"]
    back = to_array("x", data, array.dtype.name).reshape(array.shape)
    np.testing.assert_array_equal(back, array, strict=True)


def test_a_large_block_of_numbers_never_becomes_python_objects():
    body = json.dumps({"x": np.ones((3, 50, 50)).tolist(), "outputs": ["y"]}).encode()
    assert read_json(body)["x"].shape == (3, 50, 50)


SEQUENCE_MODEL = Artifact(
    format="legacy",
    inputs=[
        TensorSpec(name="x", dtype="int64", shape=[-1, 1]),
        TensorSpec(name="x.lod", dtype="int64", shape=[-1]),
    ],
    outputs=[],
    batching=Batching(mergeable=False),
    plans=[],
)


def _feed(inputs):
    return check_feed(SEQUENCE_MODEL, read_inputs(SEQUENCE_MODEL, inputs))


@pytest.mark.parametrize(
    ("inputs", "offsets"),
    [
        ({"x": [[1, 2, 3], [], [4]]}, [0, 3, 3, 4]),
        ({"x": [[[1]], [[2], [3], [4]]]}, [0, 1, 4]),
        ({"x": np.array([[1, 2], [3, 4]])}, [0, 2, 4]),
        ({"x": [[1], [2], [3], [4]], "x.lod": [0, 1, 4]}, [0, 1, 4]),
    ],
)
def test_sequences_become_rows_and_offsets(inputs, offsets):
    assert _plain(_feed(inputs)) == {"x": [[1], [2], [3], [4]], "x.lod": offsets}


@pytest.mark.parametrize("offsets", [[], [1, 2], [0, 1], [0, 3], [0, 2, 1, 2], [0, -1, 2]])
def test_offsets_must_cover_the_rows(offsets):
    with pytest.raises(InvalidInputError, match="start at 0, never fall"):
        _feed({"x": [[1], [2]], "x.lod": offsets})


@pytest.mark.parametrize(
    ("value", "dtype", "cause"),
    [
        ([[1, 2], [3]], "int64", "ragged"),
        ([[1], 2], "float32", "ragged"),
        ([1, [2]], "float32", "ragged"),
        ([[], [1]], "bool", "ragged"),
        ([1, None], "bool", "only numbers"),
        (["1"], "float64", "only numbers"),
        ([3.5], "int32", "cannot hold 3.5"),
        ([2], "bool", "cannot hold 2"),
        ([256], "uint8", "range"),
        ([-1], "uint64", "range"),
        ([2**63], "int64", "range"),
        ([1e39], "float32", "range"),
        ([10**400], "float64", "range"),
        ([70_000], "float16", "range"),
        (json.loads("[" * 40 + "]" * 40), "float32", "levels"),
    ],
)
def test_lists_that_are_no_tensor_are_refused(value, dtype, cause):
    with pytest.raises(InvalidInputError, match=cause):
        to_array("x", value, dtype)
