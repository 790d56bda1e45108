"""Which waiting requests go to the engine together."""

import asyncio

import pytest

from service.artifact import Artifact, Batching, Plan
from service.config import BatchingChoice
from service.runtime.intake import Ticket
from service.runtime.queue import Job, Queue
from service.runtime.servable import Servable

BRIEF, SLOW = 1e-5, 1e-2


@pytest.fixture(autouse=True)
def stopped_clock(monkeypatch):
    monkeypatch.setattr("service.runtime.queue.perf_counter", lambda: 0.0)


def next_trip(keys, run_seconds, *, running=0, heavy=(), loops=False, **batching):
    """The positions of the jobs in each batch, and whether the trip waits."""

    async def choose():
        merging = Batching(mergeable=True, max_size=64)
        plans = [Plan(shapes={}, steps=[], has_loops=loops)]
        artifact = Artifact(format="pir", inputs=[], outputs=[], batching=merging, plans=plans)
        servable = Servable(artifact, None, 0, BatchingChoice(**batching), None)
        servable.pace.run_seconds = run_seconds
        sizes = [2**20 if position in heavy else 8 for position in range(len(keys))]
        tickets = [Ticket(key, 1, size, size, 8) for key, size in zip(keys, sizes, strict=True)]
        jobs = [Job(servable, {}, ticket, None) for ticket in tickets]
        queue = Queue(servable)
        queue.jobs, queue.running = dict.fromkeys(jobs), running
        trip, wait = queue.next_trip()
        return [list(map(jobs.index, batch)) for batch in trip], wait > 0

    return asyncio.run(choose())


@pytest.mark.parametrize(
    ("keys", "run_seconds", "options", "trip"),
    [
        ([None] * 3, SLOW, {}, [[0]]),
        ([None] * 3, BRIEF, {}, [[0], [1], [2]]),
        ([None] * 40, BRIEF, {}, [[position] for position in range(16)]),
        ([None] * 3, BRIEF, {"heavy": [1]}, [[0], [2]]),
        ([None] * 3, BRIEF, {"heavy": [0]}, [[0]]),
        ([None] * 3, BRIEF, {"loops": True}, [[0]]),
        ("abab", SLOW, {}, [[0, 2]]),
        ("abab", BRIEF, {}, [[0, 2], [1], [3]]),
        ("abab", BRIEF, {"max_size": 8, "max_wait_ms": 5}, [[0, 2]]),
        ("aaa", BRIEF, {"max_size": 2}, [[0, 1]]),
    ],
)
def test_only_light_requests_of_a_brief_model_share_a_trip(keys, run_seconds, options, trip):
    assert next_trip(keys, run_seconds, **options)[0] == trip


@pytest.mark.parametrize(
    ("keys", "run_seconds", "running", "waits"),
    [
        ("a", BRIEF, 0, False),
        ("a", SLOW, 1, False),
        ("a", BRIEF, 1, True),
        ("aaaa", BRIEF, 1, False),
        ([None], BRIEF, 1, True),
        ([None] * 16, BRIEF, 1, False),
    ],
)
def test_only_a_part_empty_trip_waits_and_only_for_a_brief_run(keys, run_seconds, running, waits):
    assert next_trip(keys, run_seconds, running=running)[1] == waits
