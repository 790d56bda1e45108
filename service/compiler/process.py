"""Running the converter in a child process, with limits on its time and memory."""

import asyncio
import os
import pickle
import signal
import socket
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from service.compiler.archive import may_be_archive, unpack
from service.config import ModelConfig
from service.errors import InvalidModelError, TooLargeError, UnavailableError
from service.runtime.children import spawn
from service.settings import Settings

_JOBS_AT_ONCE = 2


class Compiler:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._slots = asyncio.Semaphore(_JOBS_AT_ONCE)
        self._restarting = asyncio.Lock()
        self._children: set[int] = set()

    async def start(self) -> None:
        self._control, theirs = socket.socketpair()
        self._parent = await spawn("service.compiler.worker", [theirs])

    async def stop(self) -> None:
        self._control.close()
        with suppress(ProcessLookupError):
            self._parent.kill()
        await self._parent.wait()

    def pids(self) -> list[int]:
        return [self._parent.pid, *self._children]

    async def unpack(self, uploads: Sequence[tuple[str, Path]], folder: Path) -> dict[str, Path]:
        limits = self._settings.max_unpacked_size, self._settings.max_files
        if not await asyncio.to_thread(any, (may_be_archive(path) for _, path in uploads)):
            return await asyncio.to_thread(unpack, uploads, folder, *limits)  # Nothing to confine.
        files: dict[str, Path] = await self._run("unpack", uploads, folder, *limits)
        return files

    async def compile(self, files: Mapping[str, Path], config: ModelConfig, target: Path) -> None:
        await self._run("compile", files, config, target)

    async def export_onnx(self, files: Mapping[str, Path], target: Path) -> None:
        await self._run("export", files, target)

    async def _run(self, job: str, *arguments: Any) -> Any:
        seconds = self._settings.conversion_seconds
        async with self._slots:
            pid, reader, writer = await self._fork()
            self._children.add(pid)
            try:
                writer.write(pickle.dumps((job, arguments, self._settings.conversion_memory)))
                reply = pickle.loads(await asyncio.wait_for(reader.read(), seconds))
            except TimeoutError:
                with suppress(ProcessLookupError):
                    os.kill(pid, signal.SIGKILL)
                raise TooLargeError(
                    f"Converting the model takes more than {seconds:g} seconds. "
                    "Raise PADDLEPORT_CONVERSION_SECONDS if it is meant to."
                ) from None
            except (EOFError, ConnectionError, pickle.UnpicklingError):
                raise InvalidModelError(
                    "The converter was killed or crashed on this model. Check that the server has "
                    "enough memory, and that Paddle itself runs the model and its samples.",
                    code="conversion_failed",
                ) from None
            finally:
                self._children.discard(pid)
                writer.close()
        if isinstance(reply, Exception):
            raise reply
        return reply

    async def _fork(self) -> tuple[int, asyncio.StreamReader, asyncio.StreamWriter]:
        async with self._restarting:
            for _ in range(2):
                ours, theirs = socket.socketpair()
                reader, writer = await asyncio.open_unix_connection(sock=ours)
                try:
                    with theirs:
                        socket.send_fds(self._control, [b"+"], [theirs.fileno()])
                    return int.from_bytes(await reader.readexactly(8)), reader, writer
                except (EOFError, OSError):
                    writer.close()
                    await self.stop()
                    await self.start()
        raise UnavailableError("The converter does not start. The server's log has the cause.")
