"""The requests that wait for one model, and which of them go to the engine next."""

import asyncio
from collections.abc import Hashable
from itertools import islice
from time import perf_counter

from service.artifact import Tensors
from service.runtime.intake import Ticket
from service.runtime.pace import TRIP_SECONDS
from service.runtime.servable import Servable
from service.runtime.shared_memory import SMALLEST_SHARED

# A run is brief if it takes about as long as its trip to the engine. Such runs travel together.
_BRIEF_SECONDS = 1.5 * TRIP_SECONDS
_SECONDS_OF_BRIEF_RUNS = 3 * TRIP_SECONDS
_MOST_BRIEF_RUNS = 16
_WAIT_FOR_BRIEF_RUNS = 0.002
_LONG_SECONDS = 0.05  # Beside such a run, the gap before the next counts for nothing.


class Job:
    __slots__ = ("answer", "arrived", "digest", "feed", "is_light", "key", "servable", "ticket")

    def __init__(
        self, servable: Servable, feed: Tensors, ticket: Ticket, digest: str | None
    ) -> None:
        self.servable = servable
        self.feed = feed
        self.ticket = ticket
        self.digest = digest
        self.key: Hashable | None = ticket.key
        self.is_light = ticket.input_bytes + ticket.answer_bytes < SMALLEST_SHARED
        self.arrived = perf_counter()
        self.answer: asyncio.Future[Tensors] = asyncio.Future()

    def isolate(self) -> None:
        self.key, self.is_light = None, False

    def fail(self, error: Exception) -> None:
        if not self.answer.done():
            self.answer.set_exception(error)


Batch = list[Job]
"""Jobs that merge into one run."""
Trip = list[Batch]
"""Batches that go to the engine in one message, and run there one after another."""


class Queue:
    def __init__(self, servable: Servable) -> None:
        self._servable = servable
        self._max_wait = servable.batching.max_wait_ms / 1000
        # One request's values can keep a loop going for ever, and the others would wait with it.
        self._most_runs = 1 if servable.artifact.has_loops else _MOST_BRIEF_RUNS
        self.jobs: dict[Job, None] = {}  # An ordered set, which a caller can leave from anywhere.
        self.running = 0

    @property
    def wants_one_ready(self) -> bool:
        """Whether a further trip should wait in the engine, so that no core idles between runs."""
        return _BRIEF_SECONDS <= self._servable.pace.run_seconds < _LONG_SECONDS

    def put_back(self, jobs: list[Job]) -> None:
        self.jobs = dict.fromkeys(job for job in jobs if not job.answer.done()) | self.jobs

    def next_trip(self) -> tuple[Trip, float]:
        """The oldest job with those that can go with it, and how long it should still wait."""
        batch, is_full = self._oldest_batch()
        first, trip, wait = batch[0], [batch], 0 if is_full else self._max_wait
        seconds = self._servable.pace.run_seconds
        if seconds < _BRIEF_SECONDS and first.is_light and not self._max_wait:
            most = min(int(_SECONDS_OF_BRIEF_RUNS / max(seconds, 1e-6)), self._most_runs)
            trip += [[job] for job in self._companions(first, most - 1)]
            has_room = len(trip) < most if first.key is None else not is_full
            # A second trip that is part empty would cost more than the first takes to return.
            wait = _WAIT_FOR_BRIEF_RUNS if self.running and has_room else 0
        return trip, first.arrived + wait - perf_counter()

    def _oldest_batch(self) -> tuple[Batch, bool]:
        """The batch, and whether it is full."""
        waiting = iter(self.jobs)
        first = next(waiting)
        max_rows = self._servable.batching.max_size or self._servable.pace.size
        batch, room = [first], max_rows - first.ticket.rows
        if first.key is None or room <= 0:
            return batch, True
        for job in waiting:
            if job.key == first.key and job.digest == first.digest:
                if job.ticket.rows > room:
                    return batch, True
                batch.append(job)
                room -= job.ticket.rows
        return batch, not room

    def _companions(self, first: Job, most: int) -> list[Job]:
        """Those of the next few jobs that are light, and cannot merge with the `first`."""
        return [
            job
            for job in islice(self.jobs, 1, 1 + most)
            if (job.key is None or job.key != first.key)
            and job.is_light
            and job.digest == first.digest
        ]
