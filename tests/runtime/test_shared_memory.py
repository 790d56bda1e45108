"""No two living arrays ever share bytes, and large tensors arrive whole by every way."""

import asyncio
import json
from http.client import HTTPResponse
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from service.runtime.shared_memory import SMALLEST_SHARED, SharedMemory
from tests.server import wait_until

MIB = 2**20


@pytest.fixture(scope="module")
def memory():
    return SharedMemory(MIB)


@settings(derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 7), st.integers(1, MIB // 2), st.booleans())))
def test_a_block_is_its_owners_while_any_view_of_it_lives(memory, steps):
    views = {}
    for owner, size, trims in steps:
        views[owner] = np.frombuffer(memory.allocate(size).data[size // 2 :], np.uint8)[::3]
        views[owner][:] = owner + 1
        if trims:
            asyncio.run(memory.trim())
        assert all((view == owner + 1).all() for owner, view in views.items())
        assert not any(np.may_share_memory(a, b) for a, b in combinations(views.values(), 2))


def test_freed_blocks_are_used_again_and_given_back():
    memory = SharedMemory(MIB)
    whole = memory.allocate(MIB)
    whole[:] = 1
    assert (memory.place_of(whole), memory.used()) == (0, MIB)
    assert memory.place_of(memory.allocate(SMALLEST_SHARED)) is None
    del whole
    assert memory.place_of(memory.allocate(MIB)) == 0
    asyncio.run(memory.trim())
    assert memory.used() == 0


def _request(x, padding=0):
    tensor = {"name": "x0", "datatype": "INT64", "shape": x.shape}
    call = {"inputs": [tensor | {"parameters": {"binary_data_size": x.nbytes}}]}
    head = json.dumps(call | {"parameters": {"binary_data_output": True}}).encode()
    head += b" " * padding
    return head + x.tobytes(), len(head)


def _echo(server, x, padding=0):
    body, length = _request(x, padding)
    headers = {"Inference-Header-Content-Length": str(length)}
    return server.http.post("/v2/models/echo/infer", content=body, headers=headers)


def _tensor(headers, content):
    return np.frombuffer(content[int(headers["inference-header-content-length"]) :], np.int64)


def _send_raw(server, x, sent=None):
    body, length = _request(x)
    header = f"Inference-Header-Content-Length: {length}\r\n"
    return server.send_raw("POST /v2/models/echo/infer", len(body), body[:sent], header), body


def _read_answer(connection):
    answer = HTTPResponse(connection)
    answer.begin()
    return answer, answer.read()


@pytest.mark.parametrize("queue_memory", ["1MiB", "256MiB"], ids=["no room", "room"])
def test_each_caller_gets_its_own_large_tensor(start_server, models, pool, queue_memory):
    def ask(caller):
        x = np.arange(sizes[caller]) + (caller << 40)
        answer = _echo(server, x, padding=caller)
        np.testing.assert_array_equal(_tensor(answer.headers, answer.content), x)

    server = start_server(queue_memory=queue_memory)
    server.upload("echo", models.echo("int64", 1))
    sizes = (2 ** np.random.default_rng(0).uniform(10, 19, 100)).astype(int)
    list(pool.map(ask, range(len(sizes))))


def test_a_caller_that_leaves_mid_run_cannot_touch_the_next_ones_tensors(
    start_server, models, pool
):
    def decoded():
        return server.metric("paddleport_stage_seconds_count", stage="decode")

    server = start_server(threads=1)
    server.upload("echo", models.echo("int64", 1))
    x = np.arange(100_000)
    with server.paused_engine():
        with _send_raw(server, -x)[0]:
            wait_until(decoded)
        wait_until(lambda: server.metric("paddleport_refusals_total", code="caller_gone"))
        asked = [pool.submit(_echo, server, x + caller) for caller in range(3)]
        wait_until(lambda: decoded() == 4)
    for caller, answer in enumerate(each.result() for each in asked):
        np.testing.assert_array_equal(_tensor(answer.headers, answer.content), x + caller)


def test_a_connection_goes_on_after_a_large_body_that_is_answered_or_refused(start_server, models):
    server = start_server(queue_memory="3MiB", max_request_size="3MiB")
    server.upload("echo", models.echo("int64", 1))
    x, probe = np.arange(2 * MIB // 8), b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n"

    answered, body = _send_raw(server, x, sent=-1)
    with answered:
        with server.paused_engine():
            answered.sendall(body[-1:] + probe + b"Connection: close\r\n\r\n")
            wait_until(lambda: server.metric("paddleport_stage_seconds_count", stage="decode"))
            with _send_raw(server, x)[0] as refused:
                assert _read_answer(refused)[0].status == 429
                refused.sendall(probe + b"\r\n")
                assert _read_answer(refused)[0].status == 200
        assert x.tobytes() + b"HTTP/1.1 200" in answered.makefile("rb").read()


def test_a_large_body_that_is_cut_short_frees_its_share(start_server, models):
    server = start_server(queue_memory="3MiB", max_request_size="3MiB")
    server.upload("echo", models.echo("int64", 1))
    x = np.arange(2 * MIB // 8)
    _send_raw(server, x, sent=-1)[0].close()
    wait_until(lambda: server.metric("paddleport_refusals_total", code="caller_gone"))
    assert _echo(server, x).is_success
