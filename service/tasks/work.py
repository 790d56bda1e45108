"""Sharing the cores and the memory among pictures."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import asynccontextmanager
from time import perf_counter
from typing import Literal, TypeVar, TypeVarTuple

from service.errors import QueueFullError

T = TypeVar("T")
R = TypeVar("R")
Arguments = TypeVarTuple("Arguments")
Stage = Literal["decode", "encode"]


class Offload:
    """Does one request's picture work off the event loop, and adds up its time by stage."""

    def __init__(self, threads: Executor | None = None) -> None:
        self._threads = threads
        self.seconds: dict[Stage, float] = {"decode": 0.0, "encode": 0.0}

    async def __call__(
        self, stage: Stage, work: Callable[[*Arguments], R], *arguments: *Arguments
    ) -> R:
        loop = asyncio.get_running_loop()
        result, seconds = await loop.run_in_executor(self._threads, _timed, work, *arguments)
        self.seconds[stage] += seconds
        return result

    def at_once(self, stage: Stage, work: Callable[[*Arguments], R], *arguments: *Arguments) -> R:
        """For work that takes less time than passing it to a thread would."""
        result, seconds = _timed(work, *arguments)
        self.seconds[stage] += seconds
        return result


def _timed(work: Callable[[*Arguments], R], *arguments: *Arguments) -> tuple[R, float]:
    started = perf_counter()
    return work(*arguments), perf_counter() - started


class Workshop:
    """A server's threads and memory for pictures. Those that wait stay compressed."""

    def __init__(self, threads: int, memory: int, max_waiting: int) -> None:
        self.threads = ThreadPoolExecutor(threads, "pictures")
        self._memory = self._free = memory
        self._max_waiting = max_waiting
        self._waiting = 0
        self._turn = asyncio.Lock()  # First come, first served, so a large picture gets its turn.
        self._freed = asyncio.Event()

    @asynccontextmanager
    async def room(self, size: int) -> AsyncIterator[None]:
        """Waits for `size` bytes. A picture that needs more than there is goes alone."""
        if self._waiting >= self._max_waiting:
            raise QueueFullError(
                f"{self._waiting} pictures are already waiting. Try again shortly."
            )
        size = min(size, self._memory)
        self._waiting += 1
        try:
            async with self._turn:
                while self._free < size:
                    self._freed.clear()
                    await self._freed.wait()
                self._free -= size
        finally:
            self._waiting -= 1
        try:
            yield
        finally:
            self._free += size
            self._freed.set()


async def map_concurrently(
    work: Callable[[T], Awaitable[R]], items: Sequence[T], at_once: int
) -> list[R]:
    """The results in order. The first failure stops the rest."""
    if len(items) == 1:
        return [await work(items[0])]
    pending, results = enumerate(items), {}

    async def take_items() -> None:
        for index, item in pending:
            results[index] = await work(item)

    try:
        async with asyncio.TaskGroup() as group:
            for _ in range(min(at_once, len(items))):
                group.create_task(take_items())
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None
    return [results[index] for index in range(len(items))]
