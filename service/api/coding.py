"""Where JSON is read and written, so that the event loop is never held up for long."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any, TypeVar

from service.api.json_process import JsonProcess
from service.api.json_reader import Body, read_json
from service.catalog.application import Application

T = TypeVar("T")

SMALL = 128 * 1024
_LARGE = 6 * 2**20  # A few milliseconds of parsing.
_HUGE = 32 * 2**20
_MOST_PARSERS = 4  # The one HTTP process can keep no more of them busy.
_TURN = asyncio.Lock()
# Coding holds the GIL, so more threads would only keep the event loop from it for longer.
_CODER = ThreadPoolExecutor(1, "coder")


@cache
def parsers(app: Application) -> list[JsonProcess]:
    count = min(app.settings.threads, _MOST_PARSERS)
    return [JsonProcess(app.runtime.memory) for _ in range(count)]


async def parse(app: Application, body: Body) -> Any:
    if len(body) < SMALL:
        return read_json(body)
    if len(body) >= _HUGE:  # One at a time, since parsing takes several times their size.
        return await parsers(app)[0].read(body)
    parser = min(parsers(app), key=lambda each: each.backlog)
    if len(body) >= _LARGE:
        return await parser.read(body)
    if app.runtime.batcher.callers > 1:
        if parser.child:
            return await parser.read(body)
        parser.wake()  # For later requests. This one is quicker parsed here.
    return await offload(len(body), read_json, body)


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
