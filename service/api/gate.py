"""The one middleware: request ids, keys, limits, errors, and the short way to a prediction."""

import asyncio
import itertools
import re
import secrets
from collections.abc import Awaitable, Callable, Sequence
from time import perf_counter

from fastapi.routing import APIRoute
from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from service import logs, metrics
from service.api.access import Access
from service.api.exchange import BodyBudget, Exchange
from service.api.responses import Answer, error_response
from service.catalog.application import Application

Endpoint = Callable[[Request], Awaitable[Answer]]

_INSPECTION_SECONDS = 0.05
_CALLERS_ID = re.compile(rb"[\w.:-]{1,64}")


class Gate:
    """`predictions` are POST routes that take only the request. They skip FastAPI's layers."""

    def __init__(
        self, app: ASGIApp, application: Application, predictions: Sequence[APIRoute]
    ) -> None:
        self._app = app
        self._application = application
        self._batcher = application.runtime.batcher
        self._settings = settings = application.settings
        self._predictions = [(route.path_regex.fullmatch, route.endpoint) for route in predictions]
        self._access = Access(settings)
        self._budget = BodyBudget(max(settings.queue_memory, settings.max_request_size))
        self._open: set[Exchange] = set()
        self._inspecting = False
        prefix = secrets.token_hex(6).encode()
        self._ids = (b"%s-%x" % (prefix, number) for number in itertools.count(1))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        method, path, headers = scope["method"], scope["path"], dict(scope["headers"])
        request_id = headers.get(b"x-request-id")
        if not (request_id and _CALLERS_ID.fullmatch(request_id)):
            request_id = next(self._ids)
        logs.request_id.set(request_id.decode())
        converts = (
            path == "/models" if method == "POST" else path.endswith("/onnx") and method == "GET"
        )
        budget = None if converts else self._budget
        scope["exchange"] = exchange = Exchange(
            receive, send, scope.pop("wire"), headers, request_id, self._settings, budget
        )
        scope["application"] = self._application
        self._watch(exchange)
        endpoint = self._find_prediction(scope) if method == "POST" else None
        self._batcher.callers += endpoint is not None
        try:
            self._access.check(method, path, headers)
            exchange.check_size(exchange.declared_size)
            if endpoint:
                await exchange.answer(await endpoint(Request(scope)))
            else:
                await self._app(scope, exchange.receive, exchange.send)
        except (Exception, asyncio.CancelledError) as raised:
            error = raised if isinstance(raised, Exception) else exchange.interruption
            if error is None:
                raise
            if not exchange.status:
                await error_response(error, method, path)(scope, receive, exchange.send)
        finally:
            self._batcher.callers -= endpoint is not None
            self._open.remove(exchange)
            exchange.close()
            del scope["exchange"]  # A cycle would leave each request to the garbage collector.
            if endpoint and exchange.status:
                (exchange.meter or metrics.NO_MODEL).answer(
                    exchange.status, perf_counter() - exchange.started
                )

    def _find_prediction(self, scope: Scope) -> Endpoint | None:
        for matches, endpoint in self._predictions:
            if match := matches(scope["path"]):
                scope["path_params"] = match.groupdict()
                return endpoint
        return None

    def _watch(self, exchange: Exchange) -> None:
        self._open.add(exchange)
        if not self._inspecting:
            self._inspecting = True
            asyncio.get_running_loop().call_later(_INSPECTION_SECONDS, self._inspect)

    def _inspect(self) -> None:
        now = perf_counter()
        for exchange in self._open:
            exchange.inspect(now)
        self._inspecting = bool(self._open)
        if self._inspecting:
            asyncio.get_running_loop().call_later(_INSPECTION_SECONDS, self._inspect)
