"""A process for large JSON, since reading or writing it holds the GIL throughout."""

import asyncio
import pickle
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from service.api.json_reader import read_json
from service.api.json_tensors import write_json
from service.artifact import Array, Tensors
from service.errors import PaddleportError, TooLargeError, UnavailableError
from service.runtime.answering import answer_calls
from service.runtime.calling import Child, ChildLostError
from service.runtime.children import settle_in
from service.runtime.frames import Message
from service.runtime.shared_memory import SharedMemory

Job = Callable[[Any], Any]

_IDLE_SECONDS = 60
_PATIENCE = 600  # Seconds. A request's own deadline comes first.


class JsonProcess:
    """It lives only while it is used, so a server that gets no large JSON pays no memory."""

    def __init__(self, memory: SharedMemory) -> None:
        self._memory = memory
        self._starting: asyncio.Task[Child] | None = None
        self._dismissal: asyncio.TimerHandle | None = None
        self.backlog = 0
        """The bytes that it has yet to read or write."""

    @property
    def child(self) -> Child | None:
        """The process, if it is ready for work."""
        task = self._starting
        if task is None or not task.done() or task.exception():
            return None
        return task.result() if task.result().alive else None

    def wake(self) -> asyncio.Task[Child]:
        """Start the process, or keep it for longer."""
        if self._starting is None or (self._starting.done() and not self.child):
            self._starting = asyncio.create_task(self._start())
        if self._dismissal:
            self._dismissal.cancel()
        self._dismissal = asyncio.get_running_loop().call_later(_IDLE_SECONDS, self._dismiss)
        return self._starting

    async def do(self, job: Job, subject: Any, size: int) -> Any:
        """`job(subject)`, which reads or writes about `size` bytes of JSON."""
        self.backlog += size
        try:
            child = await asyncio.shield(self.wake())
            return _unpickled(*await child.call(*_pickled((job, subject)), _PATIENCE, 2 * size))
        except ChildLostError:
            raise UnavailableError(
                "A JSON process stopped, perhaps for lack of memory. Try again, or send less."
            ) from None
        finally:
            self.backlog -= size

    async def _start(self) -> Child:
        child = await Child.start(__name__, self._memory, 1)
        await child.call(*_pickled((write, None)), _PATIENCE)  # It has done its imports.
        return child

    def _dismiss(self) -> None:
        if self.backlog:
            self.wake()
        elif child := self.child:
            self._starting = None
            child.kill()


def read(body: Array) -> Any:
    return read_json(body.data)


def write(document: Any) -> Array:
    return np.frombuffer(write_json(document), np.uint8)


def _pickled(value: Any) -> Message:
    """The value's arrays stay apart from the rest, so that they can go by shared memory."""
    buffers: list[pickle.PickleBuffer] = []
    rest = pickle.dumps(value, 5, buffer_callback=buffers.append)
    return rest, [{str(n): np.frombuffer(each.raw(), np.uint8) for n, each in enumerate(buffers)}]


def _unpickled(rest: bytes, arrays: list[Tensors]) -> Any:
    return pickle.loads(rest, buffers=arrays[0].values())


def _answer(rest: bytes, arrays: list[Tensors]) -> Message:
    job, subject = _unpickled(rest, arrays)
    try:
        return _pickled(job(subject))
    except PaddleportError as error:
        return error, []
    except RecursionError:  # Pickling gives up sooner than parsing does.
        return TooLargeError("The JSON is nested too deeply."), []


if __name__ == "__main__":
    settle_in(oom_score=1000)
    answer_calls(sys.argv[1:], _answer)
