"""The requests that wait for one model, and which of them make its next batch."""

import asyncio
from collections.abc import Hashable
from time import perf_counter

from service.artifact import Tensors
from service.runtime.intake import Ticket
from service.runtime.servable import Servable

# Starting a run costs about this much, so a model that is quicker gains nothing from a second core.
BRIEF_SECONDS = 0.0003
_WAIT_FOR_BRIEF_RUN = 0.002


class Job:
    __slots__ = ("answer", "arrived", "digest", "feed", "key", "rows", "servable", "ticket")

    def __init__(
        self, servable: Servable, feed: Tensors, ticket: Ticket, digest: str | None
    ) -> None:
        self.servable = servable
        self.feed = feed
        self.ticket = ticket
        self.digest = digest
        self.key: Hashable | None = ticket.key
        self.rows = ticket.rows
        self.arrived = perf_counter()
        self.answer: asyncio.Future[Tensors] = asyncio.Future()

    def fail(self, error: Exception) -> None:
        if not self.answer.done():
            self.answer.set_exception(error)


class Queue:
    def __init__(self, servable: Servable) -> None:
        self._servable = servable
        self._max_wait = servable.batching.max_wait_ms / 1000
        self.jobs: dict[Job, None] = {}  # An ordered set, which a caller can leave from anywhere.
        self.running = 0
        self.runs_are_brief = False

    def put_back(self, jobs: list[Job]) -> None:
        self.jobs = dict.fromkeys(job for job in jobs if not job.answer.done()) | self.jobs

    def next_batch(self) -> tuple[list[Job], float]:
        """The oldest job with those that can join it, and how long it should still wait."""
        waiting = iter(self.jobs)
        first = next(waiting)
        max_rows = self._servable.batching.max_size or self._servable.pace.size
        batch, room = [first], max_rows - first.rows
        if first.key is None or room <= 0:
            return batch, 0
        for job in waiting:
            if job.key == first.key and job.digest == first.digest:
                if job.rows > room:
                    return batch, 0
                batch.append(job)
                room -= job.rows
        wait = max(
            self._max_wait, _WAIT_FOR_BRIEF_RUN if self.running and self.runs_are_brief else 0
        )
        return batch, first.arrived + wait - perf_counter() if room else 0
