"""Processes for parsing large JSON bodies, since a parser holds the GIL throughout."""

import asyncio
import pickle
import sys
from typing import Any

import numpy as np

from service.api.json_reader import Body, read_json
from service.artifact import Tensors
from service.errors import PaddleportError, TooLargeError, UnavailableError
from service.runtime.answering import answer_calls
from service.runtime.calling import Child, ChildLostError
from service.runtime.children import settle_in
from service.runtime.frames import Message
from service.runtime.shared_memory import SharedMemory

_IDLE_SECONDS = 60
_LONGEST_PARSE_SECONDS = 600


class JsonProcess:
    """It lives only while it is used, so a server that gets no large JSON pays no memory."""

    def __init__(self, memory: SharedMemory) -> None:
        self._memory = memory
        self._starting: asyncio.Task[Child] | None = None
        self._dismissal: asyncio.TimerHandle | None = None
        self.backlog = 0
        """The bytes that it has yet to parse."""

    @property
    def child(self) -> Child | None:
        """The process, if it is ready for work."""
        task = self._starting
        has_started = task and task.done() and not task.exception()
        return task.result() if task and has_started and task.result().alive else None

    def wake(self) -> asyncio.Task[Child]:
        """Start the process, or keep it for longer."""
        if self._starting is None or (self._starting.done() and not self.child):
            self._starting = asyncio.create_task(self._start())
        if self._dismissal:
            self._dismissal.cancel()
        self._dismissal = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._dismiss)
        return self._starting

    async def read(self, body: Body) -> Any:
        self.backlog += len(body)
        try:
            child = await asyncio.shield(self.wake())
            text = [{"body": np.frombuffer(body, np.uint8)}]
            pickled, [arrays] = await child.call("read", text, _LONGEST_PARSE_SECONDS, len(body))
        except ChildLostError:
            raise UnavailableError(
                "The JSON parser stopped, perhaps for lack of memory. Try again, or send less."
            ) from None
        finally:
            self.backlog -= len(body)
        return pickle.loads(pickled, buffers=arrays.values())

    async def _start(self) -> Child:
        child = await Child.start(__name__, self._memory, 1)
        await child.call("greet", [], _LONGEST_PARSE_SECONDS)
        return child

    def _dismiss(self) -> None:
        if self.backlog:
            self.wake()
        elif child := self.child:
            self._starting = None
            child.kill()


def _answer(command: str, text: list[Tensors]) -> Message:
    if command == "greet":
        return None, []
    buffers: list[pickle.PickleBuffer] = []
    try:
        pickled = pickle.dumps(read_json(text[0]["body"].data), 5, buffer_callback=buffers.append)
    except PaddleportError as error:
        return error, []
    except RecursionError:  # Pickling gives up sooner than parsing does.
        return TooLargeError("The JSON is nested too deeply."), []
    arrays = {str(n): np.frombuffer(each.raw(), np.uint8) for n, each in enumerate(buffers)}
    return pickled, [arrays]


if __name__ == "__main__":
    settle_in(oom_score=1000)
    answer_calls(sys.argv[1:], _answer)
