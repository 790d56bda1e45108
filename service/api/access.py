"""Who may make a request. It is decided from the headers, before any of the body is read."""

import hmac
import re
from functools import lru_cache

from pydantic import SecretStr

from service.errors import ForbiddenError, UnauthorizedError
from service.hosts import is_loopback
from service.settings import Settings

_OPEN = re.compile(r"GET /(|healthz|readyz|metrics|docs|openapi\.json|console/.*|v2/health/\w+)")
_FOR_PREDICT_KEY = re.compile(
    r"GET (?!/models/.+/versions/.+/onnx).*|POST /(predict|v2/models/.+/infer|v2/repository/index)"
)


class Access:
    def __init__(self, settings: Settings) -> None:
        self._admin_key = _as_bytes(settings.admin_key)
        self._predict_key = _as_bytes(settings.predict_key)

    def check(self, method: str, path: str, headers: dict[bytes, bytes]) -> None:
        if not (self._admin_key or self._predict_key):
            _refuse_foreign_pages(headers.get(b"host"), headers.get(b"origin"))
            return
        scheme, _, key = headers.get(b"authorization", b"").partition(b" ")
        key = key.strip() if scheme.lower() == b"bearer" else b""
        call = f"{'GET' if method == 'HEAD' else method} {path}"
        if _matches(key, self._admin_key) or _OPEN.fullmatch(call):
            return
        if not _matches(key, self._predict_key):
            fault = "is not this server's" if key else "is missing"
            raise UnauthorizedError(f"The key {fault}. Send 'Authorization: Bearer <key>'.")
        if not _FOR_PREDICT_KEY.fullmatch(call):
            raise UnauthorizedError("This call needs the admin key, not the predict key.")


def _as_bytes(key: SecretStr | None) -> bytes:
    return key.get_secret_value().encode() if key else b""


def _matches(given: bytes, key: bytes) -> bool:
    return bool(key) and hmac.compare_digest(given, key)


@lru_cache(maxsize=16)
def _refuse_foreign_pages(host: bytes | None, origin: bytes | None) -> None:
    """A page can send requests to loopback, and by DNS rebinding even under its own host name."""
    if host is not None and not is_loopback(
        re.sub(r":\d+$", "", host.decode("latin-1")).strip("[]").lower()
    ):
        raise ForbiddenError(
            "With no key set, the server answers only to localhost and 127.0.0.1. "
            "Set PADDLEPORT_ADMIN_KEY to reach it under another host name."
        )
    if origin is not None and origin.partition(b"://")[2] != host:
        raise ForbiddenError("With no key set, the server refuses requests from other web pages.")
