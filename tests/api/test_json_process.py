"""Large JSON, which other processes read and write."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest

from tests.server import refusal, under_load, wait_until

PADDING = " " * 7 * 2**20


@pytest.fixture
def echoing(start_server, models):
    server = start_server()
    server.upload("echo", models.echo("int64", 1))
    return server


def ask(server, values):
    body = '{"model": "echo", "inputs": {"x0": ' + values + "}}"
    return server.http.post("/predict", content=body + PADDING)


def test_each_caller_gets_its_own_numbers(echoing):
    feeds = [np.arange(400_000) + 2**60 + caller for caller in range(4)]
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(lambda x: echoing.predict("echo", {"x0": x})[0], feeds)
    np.testing.assert_array_equal(list(answers), feeds)


def test_faults_in_the_json_reach_the_caller(echoing):
    assert "not JSON" in refusal(ask(echoing, "[1,]"), 400)
    assert "nested too deeply" in refusal(ask(echoing, "[" * 10**5 + "]" * 10**5), 413)
    assert ask(echoing, "[" * 900 + "]" * 900).status_code in (400, 413)
    assert ask(echoing, json.dumps([1, 2])).status_code == 200


def test_the_parser_is_started_again_and_ends_with_the_server(echoing):
    assert ask(echoing, "[1]").status_code == 200
    first = echoing.child("json_process")
    first.kill()
    wait_until(lambda: not first.is_running())
    wait_until(lambda: ask(echoing, "[1]").status_code == 200)
    second = echoing.child("json_process")
    assert echoing.stop() == 0
    wait_until(lambda: not second.is_running() or second.status() == psutil.STATUS_ZOMBIE)


def test_processes_take_over_json_of_middle_size_under_load(echoing):
    def echo():
        x = np.arange(50_000) + next(starts)
        np.testing.assert_array_equal(echoing.predict("echo", {"x0": x})[0], x)

    starts = itertools.count(2**60)
    echo()
    assert not echoing.metric("paddleport_memory_bytes", process="json")
    with echoing.send_raw("POST /predict", 100), under_load(echo) as answers:
        wait_until(lambda: echoing.metric("paddleport_memory_bytes", process="json"))
        before = len(answers)
        wait_until(lambda: len(answers) > before + 20)


def test_a_large_answer_spells_out_what_is_not_finite(start_server, models):
    server = start_server()
    server.upload("echo", models.echo("float32", 2))
    x = np.random.default_rng(0).normal(size=(700, 1000)).astype("float32")
    x[3, :3] = np.nan, np.inf, -np.inf
    np.testing.assert_array_equal(server.predict("echo", {"x0": x})[0], x, strict=True)
    tensor = {"name": "x0", "datatype": "FP32", "shape": x[4:].shape, "data": x[4:].tolist()}
    answer = server.http.post("/v2/models/echo/infer", json={"id": "a", "inputs": [tensor]}).json()
    assert answer["id"] == "a"
    np.testing.assert_array_equal(np.float32(answer["outputs"][0]["data"]), x[4:].ravel())
