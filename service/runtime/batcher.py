"""Deciding what runs next. Requests merge only while they would have had to wait anyway."""

import asyncio
from collections import deque
from itertools import chain

from service import metrics
from service.artifact import Tensors
from service.errors import InvalidInputError, QueueFullError, TooLargeError
from service.runtime.calling import ChildLostError
from service.runtime.intake import Ticket
from service.runtime.queue import Job, Queue, Trip
from service.runtime.servable import Servable
from service.runtime.sessions import SessionCache
from service.runtime.shared_memory import SharedMemory
from service.runtime.trips import answer
from service.settings import Settings

# Runs beyond one per core, for models that have none going: slow models cannot shut them out.
SPARE_RUNS = 4


class Batcher:
    def __init__(self, sessions: SessionCache, memory: SharedMemory, settings: Settings) -> None:
        self._sessions = sessions
        self._memory = memory
        self._cores = settings.threads
        self._max_queue = settings.max_queue
        self._queues: dict[Servable, Queue] = {}  # The one served longest ago comes first.
        self._runs: set[asyncio.Task[None]] = set()
        self._running = 0
        self.callers = 0
        """The predictions being served. Those that are not running need cores too, to be read."""
        self.runs_ended = 0
        # After a crash, each job that was in the engine runs with the engine to itself.
        self._suspects: deque[Job] = deque()
        self._trying_suspect = False
        self._dispatch_is_due = False
        self._timer: asyncio.TimerHandle | None = None
        metrics.QUEUE_LIMIT.set(settings.max_queue)

    async def run(
        self, servable: Servable, feed: Tensors, ticket: Ticket, digest: str | None
    ) -> Tensors:
        job = Job(servable, feed, ticket, digest)
        queue = self._queue(servable)
        if len(queue.jobs) >= self._max_queue:
            raise QueueFullError(
                f"{self._max_queue} requests are already waiting for this model. Try again shortly."
            )
        queue.jobs[job] = None
        if not self._dispatch_is_due:
            # Requests that were read together all join the queue first.
            self._dispatch_is_due = True
            asyncio.get_running_loop().call_soon(self._dispatch)
        try:
            return await job.answer
        except asyncio.CancelledError:
            self._queue(servable).jobs.pop(job, None)
            raise

    def count_waiting(self, servable: Servable) -> int:
        return len(self._queues[servable].jobs) if servable in self._queues else 0

    def _queue(self, servable: Servable) -> Queue:
        if servable not in self._queues:
            self._queues[servable] = Queue(servable)
        return self._queues[servable]

    def _dispatch(self) -> None:
        self._dispatch_is_due = False
        if self._suspects and not self._running:
            self._trying_suspect = True
            self._start([[self._suspects.popleft()]])
        while not (self._suspects or self._trying_suspect) and (trip := self._choose()):
            self._start(trip)

    def _choose(self) -> Trip | None:
        for servable, queue in list(self._queues.items()):
            limit = self._cores + (queue.wants_one_ready if queue.running else SPARE_RUNS)
            if queue.jobs and self._running < limit:
                trip, wait = queue.next_trip()
                if wait <= 0:
                    for job in chain.from_iterable(trip):
                        del queue.jobs[job]
                    self._queues[servable] = self._queues.pop(servable)
                    return trip
                self._dispatch_within(wait)
            elif not (queue.jobs or queue.running):
                del self._queues[servable]
        return None

    def _dispatch_within(self, seconds: float) -> None:
        def ring() -> None:
            self._timer = None
            self._dispatch()

        loop = asyncio.get_running_loop()
        if self._timer is None or loop.time() + seconds < self._timer.when() - 0.001:
            if self._timer:
                self._timer.cancel()
            self._timer = loop.call_later(max(seconds, 0.001), ring)

    def _start(self, trip: Trip) -> None:
        queue = self._queue(trip[0][0].servable)
        queue.running += 1
        self._running += 1
        task = asyncio.create_task(self._make_trip(queue, trip))
        self._runs.add(task)
        task.add_done_callback(self._runs.discard)

    async def _make_trip(self, queue: Queue, trip: Trip) -> None:
        trip = [*filter(None, ([job for job in batch if not job.answer.done()] for batch in trip))]
        try:
            if trip:
                wide = 2 * max(self._running, self.callers) <= self._cores
                await answer(self._sessions, self._memory, trip, wide=wide)
        except Exception as error:
            self._recover(queue, [*chain.from_iterable(trip)], error)
        finally:
            queue.running -= 1
            self._running -= 1
            self.runs_ended += 1
            self._trying_suspect = False
            self._dispatch()

    def _recover(self, queue: Queue, jobs: list[Job], error: Exception) -> None:
        """Fail a job only once it is certain that no other job was the cause."""
        if isinstance(error, ChildLostError) and error.on_purpose:
            queue.put_back(jobs)
        elif self._trying_suspect:
            jobs[0].fail(_verdict(error))
        elif isinstance(error, ChildLostError):
            self._suspects.extend(jobs)
        elif len(jobs) > 1:
            for job in jobs:
                job.isolate()
            queue.put_back(jobs)
        elif isinstance(error, TooLargeError) and self._running > 1:  # Runs share their memory.
            self._suspects.extend(jobs)
        else:
            jobs[0].fail(error)


def _verdict(error: Exception) -> Exception:
    if isinstance(error, ChildLostError) and error.crashed:
        return InvalidInputError(
            "These inputs crash onnxruntime, also when they run alone. Check them for empty "
            "tensors and extreme values.",
            code="engine_crashed",
        )
    return error
