"""One request and its answer, with the limits on its body and its time."""

import asyncio
import math
from collections.abc import Awaitable
from time import perf_counter

from starlette.types import Message, Receive, Send

from service.api.connection import CallerGoneError, Wire
from service.api.responses import Answer
from service.errors import DeadlineError, PaddleportError, QueueFullError, TooLargeError
from service.metrics import Meter
from service.settings import Settings


class BodyBudget:
    """The bytes of all the bodies that are held in memory."""

    def __init__(self, limit: int) -> None:
        self.left = limit


class Exchange:
    status = 0
    meter: Meter | None = None
    """Set by a prediction once it knows its model."""
    interruption: PaddleportError | None = None
    _size = _held = 0
    _receiving_since = math.inf
    _body_read = False
    _watcher: asyncio.Task[None] | None = None

    def __init__(
        self,
        receive: Receive,
        send: Send,
        wire: Wire,
        headers: dict[bytes, bytes],
        request_id: bytes,
        settings: Settings,
        budget: BodyBudget | None,
    ) -> None:
        """With no `budget` the body goes to disk, and the work on it has time limits of its own."""
        self._receive, self._send, self._wire = receive, send, wire
        self.headers = headers
        self.declared_size = int(headers.get(b"content-length", 0))
        self._request_id = request_id
        self._settings = settings
        self._budget = budget
        self._task = asyncio.current_task()
        self.started = perf_counter()
        self._seconds = settings.request_seconds if budget else math.inf

    def check_size(self, size: int) -> None:
        setting = "max_request_size" if self._budget else "max_upload_size"
        if size > (limit := getattr(self._settings, setting)):
            raise TooLargeError(
                f"The request's body is over the limit of {limit:,} bytes. "
                f"Send less at a time, or raise PADDLEPORT_{setting.upper()}."
            )

    def hold(self, size: int) -> None:
        """Charge `size` bytes of memory to this request, until it is answered."""
        if self._budget:
            self._held += size
            self._budget.left -= size
            if self._budget.left < 0 < size:
                raise QueueFullError("The server's memory is full of requests. Try again shortly.")

    def shorten_deadline(self, seconds: float) -> None:
        self._seconds = min(self._seconds, seconds)

    async def receive(self) -> Message:
        if not self._body_read:
            self._receiving_since = perf_counter()
        message = await self._receive()
        self._receiving_since = math.inf
        if message["type"] == "http.request":
            self._size += len(message["body"])
            self.check_size(self._size)
            self.hold(len(message["body"]))
            self._body_read = not message["more_body"]
        elif not self._body_read:
            raise CallerGoneError
        return message

    async def receive_into(self, rest: memoryview) -> None:
        """What `receive` has yet to give of a body that has a declared size."""

        def count(size: int) -> None:
            self._receiving_since = perf_counter()
            self.hold(size)

        count(0)
        try:
            await self._wire.fill(rest, count)
        finally:
            self._receiving_since = math.inf
        self._body_read = True

    def answer(self, answer: Answer) -> Awaitable[None]:
        """The quick way to answer a prediction."""
        self.status = answer.status_code
        answer.raw_headers.append((b"x-request-id", self._request_id))
        return self._wire.answer(self.status, answer.raw_headers, answer.parts)

    async def send(self, message: Message) -> None:
        if not self.status:
            self.status = message["status"]
            message["headers"] = [*message["headers"], (b"x-request-id", self._request_id)]
        await self._send(message)

    def inspect(self, now: float) -> None:
        """Called a few times a second, which spares quick requests a timer and a task each."""
        if now - self._receiving_since > self._settings.stall_seconds:
            seconds = self._settings.stall_seconds
            message = f"Nothing more of the request's body came for {seconds:g} seconds."
            self._interrupt(TooLargeError(message, code="body_stalled"))
        elif now - self.started > self._seconds:
            message = f"There was no answer within the deadline of {self._seconds:g} seconds."
            self._interrupt(DeadlineError(message))
        elif self._budget and self._body_read and not self._watcher:
            self._watcher = asyncio.create_task(self._notice_departure())

    def close(self) -> None:
        if self._budget:
            self._budget.left += self._held
        if self._watcher:
            self._watcher.cancel()
        self._task = None

    async def _notice_departure(self) -> None:
        while (await self._receive())["type"] != "http.disconnect":
            pass
        self._interrupt(CallerGoneError())

    def _interrupt(self, error: PaddleportError) -> None:
        if self._task and not (self.status or self.interruption):
            self.interruption = error
            self._task.cancel()
