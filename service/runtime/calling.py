"""The server's side of a call to a child process, which is killed if it does not answer in time."""

import asyncio
import signal
import socket
from contextlib import suppress
from typing import Any, Self, cast

import numpy as np

from service.artifact import Array, Tensors
from service.errors import DeadlineError, PaddleportError, UnavailableError
from service.runtime import frames
from service.runtime.children import spawn
from service.runtime.shared_memory import SMALLEST_SHARED, SharedMemory

_Reply = asyncio.Future[frames.Message]

_SOCKET_BUFFER = 4 * 2**20  # For what finds no room in shared memory.
_ROOM_FOR_GAPS = 4096  # Each of a reply's tensors is aligned.


class ChildLostError(UnavailableError):
    """The child ended during a call, for which the call may or may not be to blame."""

    def __init__(self, exit_code: int, *, on_purpose: bool) -> None:
        super().__init__(
            "The engine stopped, perhaps for lack of memory. Try again.", code="engine_lost"
        )
        self.on_purpose = on_purpose
        self.crashed = exit_code != -signal.SIGKILL


class _Lane(asyncio.BufferedProtocol):
    """The socket to one of the child's threads, which carries one call at a time."""

    reply: _Reply | None = None
    # Held until the child has answered or died, or it could touch what is another request's.
    _lent: list[Tensors] | None = None
    _room: Array | None = None
    _rest: memoryview

    def __init__(self, memory: SharedMemory, idle: asyncio.Queue["_Lane"]) -> None:
        self._memory = memory
        self._idle = idle

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._expect(0, frames.PREFIX.size)
        self._idle.put_nowait(self)

    def send(self, reply: _Reply, header: Any, groups: list[Tensors], reply_bytes: int) -> None:
        memory, start, end = self._memory, 0, 0
        self._lent = [{name: memory.share(x) for name, x in group.items()} for group in groups]
        if reply_bytes >= SMALLEST_SHARED:
            room = memory.allocate(reply_bytes + _ROOM_FOR_GAPS)
            if (place := memory.place_of(room)) is not None:
                self._room, start, end = room, place, place + len(room)
        parts = frames.pack((header, start, end), self._lent, memory.place_of)
        if not self.transport.is_closing():
            self.transport.writelines(parts)
        self.reply = reply

    def release(self) -> None:
        self.reply = self._lent = self._room = None
        self._idle.put_nowait(self)

    def get_buffer(self, sizehint: int) -> memoryview:
        return self._rest

    def buffer_updated(self, nbytes: int) -> None:
        self._rest = self._rest[nbytes:]
        if self._rest:
            return
        if not self._head_size:
            self._expect(*frames.PREFIX.unpack(self._payload.data))
            return
        if self.reply and not self.reply.done():
            self.reply.set_result(frames.unpack(self._head_size, self._payload, self._room))
        self._expect(0, frames.PREFIX.size)
        self.release()

    def _expect(self, head_size: int, size: int) -> None:
        self._head_size = head_size
        self._payload = np.empty(size, np.uint8)
        self._rest = self._payload.data


class Child:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self._process = process
        self._lanes: list[_Lane] = []
        self._idle: asyncio.Queue[_Lane] = asyncio.LifoQueue()
        self._killed = False
        self.pid = process.pid
        self.alive = True
        self.ended = asyncio.create_task(self._mourn())

    @classmethod
    async def start(cls, module: str, memory: SharedMemory, lanes: int, *arguments: str) -> Self:
        """Run `module`, which passes what follows its `arguments` to `answer_calls`."""
        ours, theirs = zip(*(socket.socketpair() for _ in range(lanes)), strict=True)
        for end in (*ours, *theirs):
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BUFFER)
        child = cls(await spawn(module, theirs, *arguments, files=[memory.descriptor]))
        for end in ours:
            _, lane = await asyncio.get_running_loop().create_unix_connection(
                lambda: _Lane(memory, child._idle), sock=end
            )
            child._lanes.append(lane)
        return child

    async def call(
        self, header: Any, groups: list[Tensors], seconds: float, reply_bytes: int = 0
    ) -> frames.Message:
        """The reply, of which about `reply_bytes` can come through shared memory."""
        lane = await self._idle.get()
        loop = asyncio.get_running_loop()
        reply = _Reply(loop=loop)
        try:
            if not self.alive:
                raise self._loss()
            lane.send(reply, header, groups, reply_bytes)
        except BaseException:
            lane.release()
            raise
        timer = loop.call_later(seconds, self._give_up, reply, seconds)
        try:
            result, outputs = await reply
        finally:
            timer.cancel()
        if isinstance(result, PaddleportError):
            raise result
        return result, outputs

    def kill(self) -> None:
        self._killed = True
        with suppress(ProcessLookupError):
            self._process.kill()

    def _give_up(self, reply: _Reply, seconds: float) -> None:
        if not reply.done():
            reply.set_exception(DeadlineError(f"The model was stopped after {seconds:g} seconds."))
            self.kill()

    def _loss(self) -> ChildLostError:
        return ChildLostError(self._process.returncode or 0, on_purpose=self._killed)

    async def _mourn(self) -> tuple[str, int]:
        exit_code = await self._process.wait()
        self.alive = False
        for lane in self._lanes:
            lane.transport.abort()
            if lane.reply:
                if not lane.reply.done():
                    lane.reply.set_exception(self._loss())
                lane.release()
        return "deadline" if self._killed else "crash", exit_code
