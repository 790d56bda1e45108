"""The runtime as the rest of the server sees it."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress

from service import resources
from service.artifact import Tensors
from service.errors import PaddleportError
from service.runtime.batcher import SPARE_RUNS, Batcher
from service.runtime.calling import ChildLostError
from service.runtime.feeds import choose_outputs
from service.runtime.parts import join
from service.runtime.servable import Servable
from service.runtime.sessions import SessionCache
from service.runtime.shared_memory import SharedMemory
from service.runtime.supervisor import Supervisor
from service.settings import Settings

_HOUSEKEEPING_LANES = 2  # Loading and unloading.
_QUIET_SECONDS = 5
_MOST_SHARED = 512 * 2**20


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self.memory = SharedMemory(min(settings.queue_memory, _MOST_SHARED))
        lanes = settings.threads + SPARE_RUNS + _HOUSEKEEPING_LANES
        self.supervisor = Supervisor(settings, self.memory, lanes)
        self.sessions = SessionCache(self.supervisor, settings)
        self.batcher = Batcher(self.sessions, self.memory, settings)
        self.run_memory = settings.run_memory

    async def predict(
        self,
        servable: Servable,
        tensors: Tensors,
        outputs: Sequence[str] | None = None,
        digest: str | None = None,
    ) -> Tensors:
        """Every prediction of every interface comes through here.

        The output named by `digest` leaves the engine as its `best_classes`.
        """
        names = choose_outputs(servable.artifact, outputs) if outputs else None
        parts = servable.intake.take(tensors, self.run_memory)
        if len(parts) == 1:
            answer = await self.batcher.run(servable, *parts[0], digest)
        else:
            answers = [await self.batcher.run(servable, *part, digest) for part in parts]
            answer = join(servable.artifact, [feed for feed, _ in parts], answers)
        return answer if names is None else {name: answer[name] for name in names}

    async def trim_when_quiet(self) -> None:
        """After each spell of work, give the memory of its peak back to the system. For ever."""
        trimmed_at = 0
        while True:
            work = self._count_work()
            await asyncio.sleep(_QUIET_SECONDS)
            if trimmed_at != work == self._count_work():
                trimmed_at = work
                await self.memory.trim()
                resources.release_free_memory()
                with suppress(PaddleportError):
                    await self.supervisor.engine.call(("trim",), [], seconds=600)

    async def warm(self, servable: Servable) -> None:
        for _ in range(2):  # Another model's request may end the engine while this one loads.
            try:
                return await self.sessions.load(servable)
            except ChildLostError:
                continue
        return await self.sessions.load(servable)

    def _count_work(self) -> int:
        """A request that is refused has no run, but its body takes memory all the same."""
        return self.batcher.runs_ended + self.memory.allocations
