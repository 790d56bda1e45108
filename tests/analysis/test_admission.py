"""What is refused before it runs, and what is run in parts."""

import numpy as np
import paddle
import pytest
from paddle import nn

from service.artifact import Artifact, Batching, Limits, Plan, TensorSpec
from service.errors import InvalidInputError, TooLargeError
from service.runtime.admission import admit, estimate
from service.runtime.intake import Intake
from tests.reference import free
from tests.server import refusal

MIB = 2**20
PICTURE = free(np.zeros((1, 3, 8, 8), np.float32), 0, 2, 3)
ROWS = free(np.zeros((1, 4), np.float32), 0)


def zeros(*shape):
    return np.zeros(shape, np.float32)


def blow_up(x):
    """2 MiB for each row, and a small answer."""
    return (x.unsqueeze(2) * paddle.linspace(0, 1, 2**16)).sin().mean(2)


def test_bounds_give_a_413_and_a_misfit_gives_a_400(server, exported):
    bounds = {"max_batch_size": 2, "shapes": {"x0": {"min": [1, 0, 2, 2], "max": [9, 99, 16, 16]}}}
    server.upload("bounded", exported(lambda x: nn.Conv2D(3, 2, 3)(x), PICTURE), {"bounds": bounds})

    def ask(*shape):
        return server.try_predict("bounded", {"x0": zeros(*shape)})

    assert ask(2, 3, 16, 16).status_code == 200
    assert "at most 2 on axis 0" in refusal(ask(3, 3, 8, 8), 413)
    assert "at most 16 on axis 3" in refusal(ask(1, 3, 8, 17), 413)
    assert "at least 2 on axis 2" in refusal(ask(1, 3, 1, 8), 413)
    channels_last = refusal(ask(1, 8, 8, 3), 400)
    assert "needs 3 channels, but gets 8" in channels_last
    assert "input 'x0' of shape [1, 8, 8, 3], on axis 1" in channels_last
    assert "at least 3, but gets 2" in refusal(ask(1, 3, 8, 2), 400)


def test_the_table_has_every_tensor_and_the_peak(server, exported):
    folder = exported(lambda x: nn.Conv2D(3, 5, 1, bias_attr=False)(x), PICTURE)
    server.upload("tabled", folder, {"bounds": {"shapes": {"x0": {"max": [2, 3, 10, 10]}}}})
    table = server.http.get("/models/tabled/versions/1/shapes").json()
    largest = {
        row["onnx_operator"]: [dim["max"] for dim in row["dims"]] for row in table["tensors"]
    }
    assert largest == {None: [2, 3, 10, 10], "Conv": [2, 5, 10, 10]}
    assert table["peak_memory_bytes"] == 2 * (3 + 5) * 10 * 10 * 4
    refusal(server.http.get("/models/tabled/versions/2/shapes"), 404)


def test_too_many_rows_run_in_parts_unless_they_mix(start_server, exported):
    server = start_server(run_memory=64 * MIB)
    x = np.random.default_rng(0).normal(size=(100, 4)).astype(np.float32)
    server.upload("apart", exported(blow_up, ROWS))
    [y] = server.predict("apart", {"x0": x})
    np.testing.assert_allclose(y, (1 - np.cos(x)) / x, atol=1e-3)
    assert server.metric("paddleport_batch_requests_count", model="apart") > 1

    server.upload("mixing", exported(lambda x: blow_up(x - x.mean(0)), ROWS))
    assert "would need about 201 MiB" in refusal(server.try_predict("mixing", {"x0": x}), 413)
    assert server.metric("paddleport_batch_requests_count", model="mixing") == 0


def test_parts_do_not_help_one_big_row_or_a_big_answer(load):
    artifact = load(blow_up, ROWS).artifact
    assert estimate(artifact, {"x0": zeros(3, 4)}).peak_bytes == pytest.approx(6 * MIB, rel=0.01)
    with pytest.raises(TooLargeError):
        admit(artifact, {"x0": zeros(3, 4)}, MIB)
    wide = load(lambda x: x.tile([1, 2**16]), ROWS).artifact
    with pytest.raises(TooLargeError):
        admit(wide, {"x0": zeros(8, 4)}, 4 * MIB)


def test_inputs_that_disagree_are_both_named(load):
    artifact = load(lambda a, b: a + b, ROWS, ROWS).artifact
    assert admit(artifact, {"x0": zeros(3, 4), "x1": zeros(1, 4)}, MIB)
    with pytest.raises(InvalidInputError, match=r"sizes 3 and 2.*'x0'.*axis 0.*'x1'.*axis 0"):
        admit(artifact, {"x0": zeros(3, 4), "x1": zeros(2, 4)}, MIB)


def test_an_empty_input_cannot_make_concat_return_uninitialised_memory(load):
    artifact = load(lambda a, b: paddle.concat([a, b], 1), ROWS, ROWS).artifact
    assert admit(artifact, {"x0": zeros(0, 4), "x1": zeros(0, 4)}, MIB)
    with pytest.raises(InvalidInputError, match="cannot join"):
        admit(artifact, {"x0": zeros(3, 4), "x1": zeros(0, 4)}, MIB)


def test_one_sequence_may_not_pass_max_seq_size():
    artifact = Artifact(
        format="fluid",
        inputs=[],
        outputs=[],
        bounds={"x": Limits(min=[0], max=[6], max_length=3)},
        batching=Batching(mergeable=False),
        plans=[Plan(shapes={}, steps=[])],
    )
    assert admit(artifact, {"x": zeros(5), "x.lod": np.array([0, 2, 5])}, MIB)
    with pytest.raises(TooLargeError, match="a sequence of length 4"):
        admit(artifact, {"x": zeros(5), "x.lod": np.array([0, 1, 5])}, MIB)


def test_values_are_checked_also_for_shapes_that_have_been_admitted():
    inputs = [TensorSpec(name="x", dtype="int32", shape=[-1])]
    plans, batching = [Plan(shapes={}, steps=[])], Batching(mergeable=False)
    model = Artifact(format="pir", inputs=inputs, outputs=[], batching=batching, plans=plans)
    intake = Intake(model)
    for _ in range(2):
        for dtype in ("int32", "float64"):
            [(feed, _)] = intake.take({"x": np.ones(2, dtype)}, MIB)
            assert feed["x"].dtype == "int32"
    with pytest.raises(InvalidInputError, match="cannot hold"):
        intake.take({"x": np.full(2, 0.5)}, MIB)

    model.inputs.append(TensorSpec(name="x.lod", dtype="int64", shape=[-1]))
    intake, x = Intake(model), np.ones(2, "int32")
    assert intake.take({"x": x, "x.lod": np.array([0, 2])}, MIB)
    with pytest.raises(InvalidInputError, match="offsets"):
        intake.take({"x": x, "x.lod": np.array([0, 3])}, MIB)
