"""Calls to a server. Its errors are raised as they are."""

from typing import Any
from urllib.parse import quote

import httpx

from service.cli.failures import UsageError
from service.errors import PaddleportError, UnavailableError
from service.hosts import is_loopback

Document = dict[str, Any]


class Client:
    def __init__(self, url: str, key: str | None) -> None:
        address, key = _parse(url), (key or "").strip()
        if not key.isprintable():
            raise UsageError("The key holds a line break or another control character.")
        self._shown = address.copy_with(userinfo=b"")
        self._http = httpx.Client(
            base_url=address,
            headers={b"Authorization": f"Bearer {key}".encode()} if key else None,
            timeout=httpx.Timeout(None, connect=10),  # The server has the deadlines.
            trust_env=not is_loopback(address.host),  # A proxy has a loopback of its own.
        )

    def describe(self, name: str, version: int | None) -> Document:
        path = f"/models/{quote(name, safe='', errors='replace')}"
        return self.call("GET", path if version is None else f"{path}/versions/{version}")

    def call(self, method: str, path: str, **options: Any) -> Document:
        return self.send(method, path, **options)[1]

    def send(self, method: str, path: str, **options: Any) -> tuple[int, Document]:
        try:
            response = self._http.request(method, path, **options)
        except httpx.HTTPError as error:
            raise UnavailableError(
                f"No answer from {self._shown} ({error}). Start a server with `paddleport serve`, "
                "or name one with --url.",
                code="unreachable",
            ) from None
        try:
            answer = response.json()
        except ValueError:
            answer = None
        if isinstance(answer, dict) and response.is_success:
            return response.status_code, answer
        if not isinstance(answer, dict) or not {"error", "code"} <= answer.keys():
            raise UnavailableError(
                f"{self._shown} answered {response.status_code} {response.reason_phrase}, and not "
                "as Paddleport does. Check --url, and any proxy in between.",
                code="unreachable",
            )
        raise _as_error(response.status_code, answer)


def _parse(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url if "://" in url else f"http://{url}")
        if address.scheme in ("http", "https") and address.host and (address.port or 0) < 2**16:
            return address
    except (httpx.InvalidURL, UnicodeError):
        pass
    raise UsageError("--url or PADDLEPORT_URL must be an address like http://127.0.0.1:8000.")


def _as_error(status: int, body: Document) -> PaddleportError:
    error = PaddleportError(body.pop("error"), **body)
    error.status = status
    return error
