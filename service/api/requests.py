"""What routes need of a request: the application, the body, and the version that it names."""

import asyncio
import io
import zlib
from typing import Any, TypeVar, cast

from pydantic import TypeAdapter, ValidationError
from starlette.requests import Request

from service.api.exchange import Exchange
from service.api.json_reader import Body
from service.catalog.application import Application
from service.catalog.version import Version
from service.errors import InvalidRequestError, list_problems, quote
from service.runtime.frames import ALIGNMENT

T = TypeVar("T")


def application(request: Request) -> Application:
    found: Application = request.scope["application"]
    return found


def exchange(request: Request) -> Exchange:
    found: Exchange = request.scope["exchange"]
    return found


async def resolve(request: Request, name: str, number: int | None) -> Version:
    """The version that answers this prediction, and under whose name it is counted."""
    version = await application(request).catalog.resolve(name, number)
    exchange(request).meter = version.meter
    return version


async def read_body(request: Request, aligned_at: int = 0) -> Body:
    """A large body is in shared memory, where its byte at `aligned_at` can start a tensor."""
    call = exchange(request)
    message = await call.receive()
    body: Body = message["body"]
    if message["more_body"] and call.declared_size:
        gap = -aligned_at % ALIGNMENT
        whole = application(request).runtime.memory.allocate(gap + call.declared_size).data[gap:]
        whole[: len(body)] = body
        await call.receive_into(whole[len(body) :])
        body = whole
    elif message["more_body"]:
        buffer = io.BytesIO()  # Joining at the end would hold the loop up, and the body twice.
        buffer.write(body)
        while message["more_body"]:
            message = await call.receive()
            buffer.write(message["body"])
        body = buffer.getvalue()
    encoding = call.headers.get(b"content-encoding", b"identity").lower()
    if encoding == b"identity":
        return body
    if encoding not in (b"gzip", b"deflate"):
        raise InvalidRequestError(
            f"Content-Encoding {quote(encoding)} is neither gzip nor deflate."
        )
    return await _inflate(body, call)


def validate(schema: TypeAdapter[T], value: Any, what: str = "request") -> T:
    try:
        return cast(T, schema.validator.validate_python(value))
    except ValidationError as error:
        raise InvalidRequestError(
            f"The {what} is not valid: {list_problems(error.errors())}."
        ) from None


def documented_body(schemas: dict[str, TypeAdapter[Any]]) -> dict[str, Any]:
    """A route's `openapi_extra`, by media type, for a body that the route reads for itself."""
    content = {kind: {"schema": _inline(s.json_schema())} for kind, s in schemas.items()}
    return {"requestBody": {"required": True, "content": content}}


def _inline(node: Any, definitions: dict[str, Any] | None = None) -> Any:
    if isinstance(node, list):
        return [_inline(item, definitions) for item in node]
    if not isinstance(node, dict):
        return node
    definitions = node.get("$defs", definitions) or {}
    if "$ref" in node:
        return _inline(definitions[node["$ref"].rpartition("/")[2]], definitions)
    return {key: _inline(value, definitions) for key, value in node.items() if key != "$defs"}


async def _inflate(body: Body, exchange: Exchange) -> bytes:
    inflater, inflated = zlib.decompressobj(zlib.MAX_WBITS | 32), bytearray()  # 32: either header.
    try:
        while not inflater.eof:
            if not (chunk := await asyncio.to_thread(inflater.decompress, body, 2**22)):
                raise zlib.error
            body = inflater.unconsumed_tail
            inflated += chunk
            exchange.check_size(len(inflated))
            exchange.hold(len(chunk))
    except zlib.error:
        if not inflater.eof:
            raise InvalidRequestError("The compressed body is damaged or cut short.") from None
    return bytes(inflated)
