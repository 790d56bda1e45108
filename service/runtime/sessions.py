"""Which models the engine holds: a least-recently-used cache, budgeted in bytes.

onnxruntime fixes a session's threads when it loads. So a model has a wide session, in which a lone
request uses every core, and under load, if there is room, a narrow one for one run per core.
"""

import asyncio
import itertools
from collections import OrderedDict
from contextlib import suppress

from service import metrics
from service.artifact import Tensors
from service.errors import TooLargeError, UnavailableError
from service.runtime.calling import Child, ChildLostError
from service.runtime.frames import Message
from service.runtime.servable import Servable
from service.runtime.supervisor import Supervisor
from service.settings import Settings

_SESSION_OVERHEAD = 2**20
_HITS, _MISSES = metrics.CACHE_HITS.labels("session"), metrics.CACHE_MISSES.labels("session")


class _Session:
    _ids = itertools.count()
    loading: asyncio.Task[Child]

    def __init__(self, servable: Servable, threads: int) -> None:
        self.id = next(self._ids)
        self.servable = servable
        self.threads = threads
        self.size = servable.size + _SESSION_OVERHEAD
        self.engine: Child | None = None
        self.users = 0
        self.unused = asyncio.Event()

    def __enter__(self) -> None:
        self.users += 1

    def __exit__(self, *_: object) -> None:
        self.users -= 1
        if not self.users:
            self.unused.set()


class SessionCache:
    def __init__(self, supervisor: Supervisor, settings: Settings) -> None:
        self._supervisor = supervisor
        self._settings = settings
        self._offered: OrderedDict[tuple[Servable, int], _Session] = OrderedDict()
        self._resident: set[_Session] = set()
        self._making_room = asyncio.Lock()
        metrics.CACHE_BYTES.set_function(self._used)
        metrics.CACHE_BUDGET.set(settings.session_memory)

    def has_room_for(self, servable: Servable) -> bool:
        return self._used() + servable.size + _SESSION_OVERHEAD <= self._settings.session_memory

    async def load(self, servable: Servable) -> None:
        session = self._choose(servable, wide=True)
        with session:
            await asyncio.shield(session.loading)

    async def run(
        self,
        servable: Servable,
        feeds: list[Tensors],
        digest: str | None,
        answer_bytes: int,
        *,
        wide: bool,
    ) -> Message:
        """As `Engine.run`."""
        session = self._choose(servable, wide=wide)
        with session:
            engine = session.engine or await asyncio.shield(session.loading)
            command, seconds = ("run", session.id, digest), self._settings.request_seconds
            try:
                return await engine.call(command, feeds, seconds, answer_bytes)
            except ChildLostError:
                raise
            except UnavailableError:  # A plan that loads on first use may find its files damaged.
                await servable.repair()
                return await engine.call(command, feeds, seconds, answer_bytes)

    async def unload(self, servable: Servable) -> None:
        for session in [s for s in self._offered.values() if s.servable is servable]:
            await asyncio.wait([session.loading])
        for session in [s for s in self._resident if s.servable is servable]:
            await self._unload(session)

    def _choose(self, servable: Servable, *, wide: bool) -> _Session:
        threaded = self._find(servable, self._settings.threads)
        if threaded is None:
            _MISSES.inc()
            return self._open(servable, self._settings.threads)
        _HITS.inc()
        if wide or not threaded.engine:
            return threaded
        narrow = self._find(servable, 1)
        if narrow is None and not self._making_room.locked() and self.has_room_for(servable):
            self._open(servable, 1)
        return narrow if narrow and narrow.engine else threaded

    def _find(self, servable: Servable, threads: int) -> _Session | None:
        session = self._offered.get((servable, threads))
        if session is None or (session.engine and not session.engine.alive):
            return None
        self._offered.move_to_end((servable, threads))
        return session

    def _open(self, servable: Servable, threads: int) -> _Session:
        session = self._offered[servable, threads] = _Session(servable, threads)
        session.loading = asyncio.create_task(self._load(session))

        def withdraw_if_failed(loading: asyncio.Task[Child]) -> None:
            if loading.cancelled() or loading.exception():
                self._withdraw(session)

        session.loading.add_done_callback(withdraw_if_failed)
        return session

    async def _load(self, session: _Session) -> Child:
        budget = self._settings.session_memory
        if session.size > budget:
            raise TooLargeError(
                f"The model needs {session.size:,} bytes, and the server keeps {budget:,} for "
                "loaded models. Give it more memory, or raise PADDLEPORT_SESSION_MEMORY."
            )
        await session.servable.repair()
        async with self._making_room:
            self._resident = {s for s in self._resident if s.engine and s.engine.alive}
            while self._used() + session.size > budget:
                metrics.CACHE_EVICTIONS.inc()
                await self._unload(self._least_needed())
            engine = await self._supervisor.living_engine()
            command = ("load", session.id, str(session.servable.folder), session.threads)
            await engine.call(command, [], self._settings.conversion_seconds)
            session.engine = engine
            self._resident.add(session)
        return engine

    def _least_needed(self) -> _Session:
        recency = {session: place for place, session in enumerate(self._offered.values())}
        return min(self._resident, key=lambda s: (s.threads, s.users > 0, recency.get(s, 0)))

    async def _unload(self, session: _Session) -> None:
        """New runs stop finding the session at once, and it goes when its last run has ended."""
        self._withdraw(session)
        while session.users:
            session.unused.clear()
            await session.unused.wait()
        if session.engine and session in self._resident:
            self._resident.remove(session)
            with suppress(ChildLostError):
                await session.engine.call(
                    ("unload", session.id), [], self._settings.conversion_seconds
                )

    def _withdraw(self, session: _Session) -> None:
        if self._offered.get((session.servable, session.threads)) is session:
            del self._offered[session.servable, session.threads]

    def _used(self) -> int:
        return sum(s.size for s in tuple(self._resident) if s.engine and s.engine.alive)
