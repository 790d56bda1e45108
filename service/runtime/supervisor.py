"""Keeping one engine process alive."""

import asyncio
import logging

from service import metrics
from service.errors import PaddleportError
from service.logs import log
from service.runtime.calling import Child
from service.runtime.shared_memory import SharedMemory
from service.settings import Settings


class Supervisor:
    def __init__(self, settings: Settings, memory: SharedMemory, lanes: int) -> None:
        self._settings = settings
        self._memory = memory
        self._lanes = lanes
        self._replaced = asyncio.Event()

    async def start(self) -> None:
        self.engine = await self._spawn()
        self._watching = asyncio.create_task(self._watch())

    async def stop(self) -> None:
        self._watching.cancel()
        self.engine.kill()
        await self.engine.ended

    async def living_engine(self) -> Child:
        while not self.engine.alive:
            self._replaced.clear()
            await self._replaced.wait()
        return self.engine

    async def _watch(self) -> None:
        while True:
            reason, exit_code = await asyncio.shield(self.engine.ended)
            metrics.ENGINE_RESTARTS.labels(reason).inc()
            log("engine_restarted", logging.WARNING, reason=reason, exit_code=exit_code)
            while not self.engine.alive:
                try:
                    self.engine = await self._spawn()
                except (OSError, PaddleportError) as error:
                    log("engine_did_not_start", logging.ERROR, cause=str(error))
                    await asyncio.sleep(0.5)
            self._replaced.set()

    async def _spawn(self) -> Child:
        settings = self._settings
        arena = settings.session_memory + settings.run_memory
        arguments = str(arena), str(settings.threads), settings.execution_provider
        engine = await Child.start("service.runtime.engine", self._memory, self._lanes, *arguments)
        await engine.call(("greet",), [], seconds=120)
        return engine
