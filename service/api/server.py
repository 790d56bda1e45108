"""Running the application under uvicorn, until a signal drains it."""

import asyncio
import gc
import math
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from signal import SIGINT, SIGTERM

import uvicorn
import uvloop

from service import logs
from service.api.connection import Connection
from service.catalog.application import Application
from service.errors import UnavailableError
from service.settings import Settings


def serve(settings: Settings) -> None:
    logs.configure(settings.log_level)
    uvloop.run(_serve(settings))


async def _serve(settings: Settings) -> None:
    application = Application(settings)
    with _bind(settings) as listener:
        async with application.running():
            config = _configure(application)
            gc.freeze()  # What has been imported need never be searched for garbage again.
            gc.set_threshold(20_000)  # Requests in flight alone pass the default, again and again.
            host, port = listener.getsockname()[:2]
            listener.listen(config.backlog)
            url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
            await _Server(config, application, url).serve([listener])
    logs.log("stopped")


def _configure(application: Application) -> uvicorn.Config:
    from service.api.app import create_app  # Late, so that the converter starts up meanwhile.

    settings = application.settings
    return uvicorn.Config(
        create_app(application),
        http=Connection,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=75,  # Longer than proxies', so that they never reuse a closing socket.
        timeout_lame_duck=settings.drain_seconds,
        timeout_graceful_shutdown=math.ceil(settings.request_seconds) + 1,
    )


def _bind(settings: Settings) -> socket.socket:
    """A taken port fails at once, but nobody can connect until there is something to answer."""
    listener = socket.socket(socket.AF_INET6 if ":" in settings.host else socket.AF_INET)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    try:
        listener.bind((settings.host, settings.port))
    except OSError as error:
        listener.close()
        raise UnavailableError(
            f"Cannot listen on {settings.host}, port {settings.port}: {error.strerror}."
        ) from None
    return listener


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, application: Application, url: str) -> None:
        super().__init__(config)
        self._application = application
        self._url = url
        self._signalled = asyncio.Event()

    async def main_loop(self) -> None:
        """uvicorn's own wakes ten times a second, to look for a signal."""
        while not await self.on_tick(0):  # The first of ten ticks renews the Date header.
            with suppress(TimeoutError):
                await asyncio.wait_for(self._signalled.wait(), 1)

    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """uvicorn's own raises the signal again at the end, before the application has stopped."""
        for number in (SIGINT, SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, self._stop, number)
        logs.log("listening", url=self._url)
        yield

    def _stop(self, number: int) -> None:
        logs.log("draining")
        self._application.stopping = True
        self.handle_exit(number, None)
        self._signalled.set()
