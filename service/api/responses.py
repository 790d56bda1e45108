"""JSON answers, and the one shape of every error."""

import errno
import json
import logging
from typing import Any

import orjson
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.responses import Response

from service import metrics
from service.errors import (
    InvalidRequestError,
    PaddleportError,
    QueueFullError,
    UnavailableError,
    list_problems,
)
from service.logs import log

JSON = "application/json"
_HEADERS = {
    401: {"www-authenticate": "Bearer"},
    429: {"retry-after": "1"},
    503: {"retry-after": "1"},
}


class ErrorBody(BaseModel, extra="allow"):
    error: str
    code: str


ERROR_SCHEMAS: dict[int | str, dict[str, Any]] = {
    "4XX": {"model": ErrorBody, "description": "The request's fault"},
    "5XX": {"model": ErrorBody, "description": "Unavailable, or past the deadline"},
}


class Answer(Response):
    """A prediction's answer, for `Exchange.answer`. Its parts are sent without being joined."""

    status_code = 200

    def __init__(self, *parts: bytes | memoryview, kind: bytes = JSON.encode()) -> None:
        self.parts = parts
        length = b"%d" % sum(map(len, parts))
        self.raw_headers = [(b"content-length", length), (b"content-type", kind)]


def json_response(content: Any, status: int = 200) -> Response:
    return Response(orjson.dumps(content, option=orjson.OPT_NON_STR_KEYS), status, media_type=JSON)


def error_response(raised: Exception, method: str, path: str) -> Response:
    """Also counts and logs the error."""
    error = _translate(raised)
    metrics.REFUSALS.labels(error.code).inc()
    log(
        "request_failed",
        # An overloaded server has no time to log each request that it sheds.
        logging.DEBUG if isinstance(error, QueueFullError) else logging.WARNING,
        raised if error.status == 500 else None,
        method=method,
        path=path[:200],
        status=error.status,
        code=error.code,
        cause=str(error)[:2000],
    )
    headers = {**_HEADERS.get(error.status, {}), **(getattr(raised, "headers", None) or {})}
    if error.code == "body_stalled":
        headers["connection"] = "close"
    return Response(json.dumps(error.body(), default=str), error.status, headers, JSON)


def _translate(error: Exception) -> PaddleportError:
    match error:
        case PaddleportError():
            return error
        case RequestValidationError():
            return InvalidRequestError(
                f"The request is not valid: {list_problems(error.errors())}."
            )
        case HTTPException():
            code = {404: "not_found", 405: "method_not_allowed"}.get(error.status_code)
            translated = InvalidRequestError(f"{error.detail}. /docs lists the calls.", code=code)
            translated.status = error.status_code
            return translated
        case OSError(errno=errno.ENOSPC | errno.EDQUOT | errno.EFBIG):
            return UnavailableError("The server's disk is full. Free some space.", code="disk_full")
    return PaddleportError("The server failed. Its log has the cause, under this X-Request-Id.")
