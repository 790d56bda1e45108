import json

import numpy as np
import paddle
import pytest

from tests.reference import free
from tests.server import Server, outputs_of, refusal, wait_until
from tests.small_models import ROW, factor_of

ONE_BY_ONE = {"batching": {"max_size": 1}}


@pytest.fixture(scope="module")
def narrow(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("narrow"), threads=1, max_queue=8) as server:
        yield server


def _wait_for_queue(server, model, depth):
    wait_until(lambda: server.metric("paddleport_queue_depth", model=model) == depth)


def _occupy(server, model, pool, x0=ROW):
    """With the engine paused, take the one place to run."""
    first = pool.submit(server.try_predict, model, {"x0": x0})
    wait_until(lambda: server.metric("paddleport_stage_seconds_count", model=model, stage="decode"))
    return first


def test_waiting_requests_of_one_shape_run_as_one_batch(narrow, models, pool):
    narrow.upload("merged", models.times(2), {"batching": {"max_size": 64}})
    feeds = [np.full((n, 2 + n % 2), n, np.float32) for n in range(1, 7)]
    with narrow.paused_engine():
        _occupy(narrow, "merged", pool)
        asked = [pool.submit(narrow.predict, "merged", {"x0": feed}) for feed in feeds]
        _wait_for_queue(narrow, "merged", 6)
    for feed, answer in zip(feeds, asked, strict=True):
        np.testing.assert_array_equal(answer.result()[0], feed * 2, strict=True)
    assert narrow.metric("paddleport_batch_requests_count", model="merged") == 3


def test_a_bad_request_does_not_fail_its_batch(narrow, models, pool):
    narrow.upload("table", models.table(3, megabytes=1), {"batching": {"max_size": 64}})
    with narrow.paused_engine():
        _occupy(narrow, "table", pool, x0=[0])
        asked = [pool.submit(narrow.try_predict, "table", {"x0": [row]}) for row in (1, 9999, 2)]
        _wait_for_queue(narrow, "table", 3)
    assert [answer.result().status_code for answer in asked] == [200, 400, 200]


def test_a_configured_wait_holds_a_request_until_its_batch_is_full(narrow, models, pool):
    narrow.upload("held", models.times(2), {"batching": {"max_size": 2, "max_wait_ms": 10_000}})
    first = pool.submit(factor_of, narrow, "held")
    _wait_for_queue(narrow, "held", 1)
    assert factor_of(narrow, "held") == first.result() == 2
    assert narrow.metric("paddleport_batch_requests_count", model="held") == 1

    narrow.upload("held", models.times(3), {"batching": {"max_size": 2, "max_wait_ms": 30}})
    assert factor_of(narrow, "held") == 3


def test_a_full_queue_refuses_at_once_and_holds_up_nothing_else(narrow, models, pool):
    narrow.upload("full", models.times(2), ONE_BY_ONE)
    narrow.upload("other", models.times(3))
    with narrow.paused_engine():
        asked = [pool.submit(factor_of, narrow, "full")]
        wait_until(lambda: narrow.metric("paddleport_stage_seconds_count", model="full"))
        asked += [pool.submit(factor_of, narrow, "full") for _ in range(8)]
        _wait_for_queue(narrow, "full", 8)
        refused = narrow.try_predict("full", {"x0": ROW})
        assert "waiting" in refusal(refused, 429)
        assert refused.headers["retry-after"] == "1"
        assert narrow.http.get("/readyz").is_success

        other = pool.submit(factor_of, narrow, "other")
        wait_until(lambda: narrow.metric("paddleport_stage_seconds_count", model="other"))
        _wait_for_queue(narrow, "other", 0)
    assert [answer.result() for answer in (*asked, other)] == [2] * 9 + [3]


def test_work_is_dropped_when_its_caller_or_its_time_has_gone(narrow, models, pool):
    narrow.upload("left", models.times(2), ONE_BY_ONE)
    body = json.dumps({"model": "left", "inputs": {"x0": [[1]]}}).encode()
    tensor = {"name": "x0", "datatype": "FP32", "shape": [1, 1], "data": [1]}
    hurried = {"inputs": [tensor], "parameters": {"timeout": 1000}}
    with narrow.paused_engine():
        first = _occupy(narrow, "left", pool)
        with narrow.send_raw("POST /predict", len(body), body):
            _wait_for_queue(narrow, "left", 1)
        _wait_for_queue(narrow, "left", 0)
        refusal(narrow.http.post("/v2/models/left/infer", json=hurried), 504)
    assert first.result().is_success
    assert factor_of(narrow, "left") == 2
    assert narrow.metric("paddleport_batch_requests_sum", model="left") == 2
    assert narrow.metric("paddleport_engine_restarts_total") == 0


def test_brief_runs_travel_together_but_answer_and_fail_alone(narrow, models, pool):
    def shares(x, row):
        return paddle.gather(x / x.sum(), row)

    def ask(row):
        return narrow.try_predict("brief", {"x0": [1, 2, 3 + abs(row)], "x1": [row]})

    def runs():
        return narrow.metric("paddleport_batch_requests_count", model="brief")

    narrow.upload("brief", models.export(shares, free(ROW[0]), free(np.zeros(1, np.int64))))
    rows = [0, 1, 2, 1, 99, 0, 2] * 30
    answers = []
    for start in range(0, len(rows), 7):
        answers += pool.map(ask, rows[start : start + 7])
    for row, answer in zip(rows, answers, strict=True):
        if row == 99:
            refusal(answer, 400)
        else:
            np.testing.assert_allclose(outputs_of(answer)[0], [[1, 2, 5][row] / (6 + row)], 1e-6)
    assert runs() == narrow.metric("paddleport_batch_requests_sum", model="brief") == 180
