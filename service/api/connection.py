"""uvicorn's HTTP connection, with limits on a request's head, and quicker ways in and out."""

import asyncio
from collections.abc import Callable, Iterable, Sequence

import httptools
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from service.errors import PaddleportError

_MAX_HEAD = 64 * 1024
_NOWHERE = memoryview(bytearray(256 * 1024))


class CallerGoneError(PaddleportError):
    status = 499  # Nobody is there to read it; this is the status that proxies log.
    code = "caller_gone"

    def __init__(self) -> None:
        super().__init__("The caller closed the connection before the answer.")


class Connection(HttpToolsProtocol):
    _head_size: int | None = None  # None except while a head is arriving.

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._close_if_silent()

    def data_received(self, data: bytes) -> None:
        was_in_head = self._head_size is not None
        super().data_received(data)
        if was_in_head and self._head_size is not None:
            self._head_size += len(data)
            if self._head_size > _MAX_HEAD:
                self.send_400_response("The request's headers are too long.")
        if self.cycle is None or self.cycle.response_complete:
            self._close_if_silent()

    def on_message_begin(self) -> None:
        super().on_message_begin()
        self._head_size = 0

    def on_headers_complete(self) -> None:
        super().on_headers_complete()
        self._head_size = None
        self.scope["wire"] = Wire(self)  # type: ignore[typeddict-unknown-key]

    def skip_body(self) -> None:
        """Go on to the next request, since the rest of this one's body was read past the parser."""
        self.on_message_complete()
        self.parser = httptools.HttpRequestParser(self)
        self.parser.set_dangerous_leniencies(lenient_data_after_close=True)  # As uvicorn does.
        self.transport.set_protocol(self)

    def _close_if_silent(self) -> None:
        """uvicorn starts this timer only after an answer, and any byte stops it for good."""
        self._unset_keepalive_if_required()
        self.timeout_keep_alive_task = self.loop.call_later(
            self.timeout_keep_alive, self.timeout_keep_alive_handler
        )


class Wire:
    """One request's use of the socket. ASGI would copy its body four times, and write twice."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._cycle = connection.cycle

    async def fill(self, rest: memoryview, count: Callable[[int], None]) -> None:
        """Receive into `rest` all of the body that ASGI has not given yet.

        `count` is told the size of each piece, and may refuse it by raising an error.
        """
        if self._cycle.disconnected:
            raise CallerGoneError
        reader = _BodyReader(self._connection, rest, count)
        self._cycle.transport.set_protocol(reader)
        self._cycle.flow.resume_reading()
        try:
            await reader.filled
        finally:
            reader.buffer = _NOWHERE

    async def answer(
        self,
        status: int,
        headers: Iterable[tuple[bytes, bytes]],
        body: Sequence[bytes | memoryview],
    ) -> None:
        """The headers are written unchecked, and must give the body's length."""
        cycle = self._cycle
        if cycle.flow.write_paused and not cycle.disconnected:
            await cycle.flow.drain()
        if cycle.disconnected:
            return
        lines = b"\r\n".join(map(b": ".join, (*cycle.default_headers, *headers)))
        end = b"\r\n\r\n" if cycle.keep_alive else b"\r\nconnection: close\r\n\r\n"
        cycle.response_started = cycle.response_complete = True
        cycle.transport.writelines((STATUS_LINE[status] + lines + end, *body))
        cycle.message_event.set()
        if not cycle.keep_alive:
            cycle.transport.close()
        cycle.on_response()


class _BodyReader(asyncio.BufferedProtocol):
    """Stands in for the connection until a body ends, even if nobody wants it any more."""

    def __init__(
        self, connection: Connection, buffer: memoryview, count: Callable[[int], None]
    ) -> None:
        self._connection = connection
        self._count = count
        self._left = len(buffer)
        self.buffer = buffer
        self.filled: asyncio.Future[None] = connection.loop.create_future()

    def get_buffer(self, sizehint: int) -> memoryview:
        return self.buffer[-self._left :]

    def buffer_updated(self, nbytes: int) -> None:
        self._left -= nbytes
        if not self.filled.done():
            try:
                self._count(nbytes)
            except PaddleportError as refusal:
                self.filled.set_exception(refusal)
        if not self._left:
            self._connection.skip_body()
            if not self.filled.done():
                self.filled.set_result(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._connection.connection_lost(exc)
        if not self.filled.done():
            self.filled.set_exception(CallerGoneError())

    def pause_writing(self) -> None:
        self._connection.pause_writing()

    def resume_writing(self) -> None:
        self._connection.resume_writing()
