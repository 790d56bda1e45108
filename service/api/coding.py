"""Where JSON is read and written, so that the event loop is never held up for long."""

import asyncio
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

import numpy as np

from service.api import json_process
from service.api.json_process import JsonProcess
from service.api.json_reader import Body, read_json
from service.api.json_tensors import write_json
from service.artifact import Array
from service.catalog.application import Application

T = TypeVar("T")

SMALL = 128 * 1024
_LARGE = 6 * 2**20  # A few milliseconds of coding.
_HUGE = 32 * 2**20
_MOST_PROCESSES = 4  # The one HTTP process can keep no more of them busy.
_BYTES_PER_NUMBER = 12
_TURN = asyncio.Lock()
# Coding holds the GIL, so more threads would only keep the event loop from it for longer.
_CODER = ThreadPoolExecutor(1, "coder")


@cache
def json_processes(app: Application) -> list[JsonProcess]:
    count = min(app.settings.threads, _MOST_PROCESSES)
    return [JsonProcess(app.runtime.memory) for _ in range(count)]


async def parse(app: Application, body: Body) -> Any:
    if len(body) < SMALL:
        return read_json(body)
    if process := _choose_process(app, len(body)):
        return await process.do(json_process.read, np.frombuffer(body, np.uint8), len(body))
    return await offload(len(body), read_json, body)


async def write(app: Application, document: Any, arrays: Iterable[Array]) -> Body:
    """`arrays` are those in the document."""
    size = sum([array.size for array in arrays]) * _BYTES_PER_NUMBER
    if size < SMALL:
        return write_json(document)
    if process := _choose_process(app, size):
        return memoryview(await process.do(json_process.write, document, size))
    return await offload(size, write_json, document)


def _choose_process(app: Application, size: int) -> JsonProcess | None:
    if size >= _HUGE:  # One at a time, since each takes several times its size in memory.
        return json_processes(app)[0]
    process = min(json_processes(app), key=lambda each: each.backlog)
    if size >= _LARGE:
        return process
    if app.runtime.batcher.callers <= 1:
        return None
    process.wake()  # If it has yet to start, this request is quicker done here.
    return process if process.child else None


async def offload(size: int, work: Callable[..., T], *arguments: Any) -> T:
    """Do `work`, which is as much as coding `size` bytes of JSON."""
    if size < SMALL:
        return work(*arguments)
    if size < _LARGE:
        # One job in each round of the loop. With a thread, every socket would wait for the GIL.
        async with _TURN:
            await asyncio.sleep(0)
            return work(*arguments)
    return await asyncio.get_running_loop().run_in_executor(_CODER, work, *arguments)
