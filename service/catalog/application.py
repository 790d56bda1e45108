"""The parts of a server, put together, started and stopped."""

import asyncio
import errno
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from pathlib import Path

import service
from service.catalog.artifacts import Artifacts
from service.catalog.catalog import Catalog
from service.catalog.changes import Changes
from service.catalog.integrity import converter_fingerprint
from service.catalog.version import Version
from service.catalog.workspace import Workspace
from service.compiler.process import Compiler
from service.config import ModelConfig
from service.errors import StoreError, UnavailableError
from service.runtime.runtime import Runtime
from service.settings import Settings
from service.store.files import UploadFiles
from service.store.objects import Objects

_DEMO_NAME = "shapes"
_DEMO_FOLDER = Path(service.__file__).parent / "example"


class Application:
    def __init__(self, settings: Settings) -> None:
        cache, objects = settings.cache.resolve(), Objects(settings.store)
        _check_writable(cache)
        self.settings = settings
        self.runtime = Runtime(settings)
        self.compiler = Compiler(settings)
        self.workspace = Workspace(cache / "work")
        self._stored = UploadFiles(objects)
        self._artifacts = Artifacts(cache / "compiled", self.workspace, self.compiler, self._stored)
        self.catalog = Catalog(objects, self._artifacts, self.runtime)
        self.changes = Changes(
            self.catalog, self._artifacts, self._stored, self.compiler, self.runtime
        )
        self.warm = False
        self.stopping = False

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            await self.compiler.start()
            stack.push_async_callback(self.compiler.stop)
            await self.runtime.supervisor.start()
            stack.push_async_callback(self.runtime.supervisor.stop)
            await self.catalog.open()
            if self.settings.demo and _DEMO_NAME not in self.catalog.models:
                await self._upload_demo()
            following = self.catalog.follow(self.settings.poll_seconds)
            for chore in (self._get_ready(), following, self.runtime.trim_when_quiet()):
                stack.callback(asyncio.create_task(chore).cancel)
            yield

    async def export_onnx(self, version: Version, scratch: Path) -> Path:
        files = await self._stored.fetch(version.record.upload, scratch)
        await self.compiler.export_onnx(files, scratch / "model.onnx")
        return scratch / "model.onnx"

    async def _get_ready(self) -> None:
        await asyncio.to_thread(converter_fingerprint)  # Or the first upload would wait for it.
        await self.catalog.warm_all()
        self.warm = True
        await asyncio.to_thread(self.workspace.sweep)
        in_use = {version.record.upload.id for version in self.catalog.versions()}
        await self._artifacts.sweep(in_use)
        if not self.catalog.journal.damaged:  # A lost entry's files may yet be wanted.
            with suppress(StoreError):
                await self._stored.sweep(in_use)

    async def _upload_demo(self) -> None:
        files = [(path.name, path) for path in _DEMO_FOLDER.iterdir() if path.is_file()]
        async with self.workspace.folder() as scratch:
            await self.changes.upload(_DEMO_NAME, files, ModelConfig(), scratch)


def _check_writable(cache: Path) -> None:
    try:
        cache.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=cache).close()
    except OSError as error:
        if error.errno != errno.ENOSPC:  # Models that are compiled can still be served.
            raise UnavailableError(
                f"Cannot write to {cache}: {error.strerror}. Set another PADDLEPORT_CACHE."
            ) from None
