"""Parsing a JSON body. In a large one, each block of numbers goes straight into an array."""

import json
from contextlib import suppress
from typing import Any, Literal

import numpy as np
import orjson
import simdjson

from service.errors import InvalidRequestError, TooLargeError

Body = bytes | memoryview

_LARGE = 8 * 1024
_MAX_KEYS = 256  # simdjson looks each key up from the start.
MAX_RANK = 32
_BUFFERS: dict[Literal["i", "d"], str] = {"i": "int64", "d": "float64"}


class _IrregularError(Exception):
    """The quick reader cannot vouch for this document."""


def read_json(body: Body, what: str = "body") -> Any:
    """As json.loads, except that a list of numbers, nested evenly, may come as a NumPy array."""
    with suppress(_IrregularError, ValueError, RuntimeError):
        return orjson.loads(body) if len(body) < _LARGE else _ArrayReader().read(body)
    try:
        return json.loads(bytes(body))  # It takes NaN and Infinity, and says where a fault is.
    except RecursionError:
        raise TooLargeError("The JSON is nested too deeply.") from None
    except ValueError as error:
        raise InvalidRequestError(
            f"The {what} is not JSON: {error}.", code="invalid_json"
        ) from None


class _ArrayReader:
    def __init__(self) -> None:
        self._lists = 0

    def read(self, body: Body) -> Any:
        document = self._convert(simdjson.Parser().parse(body))
        # as_buffer flattens whatever it meets, so no list may have gone unseen.
        if self._lists != np.count_nonzero(np.frombuffer(body, np.uint8) == ord("[")):
            raise _IrregularError
        return document

    def _convert(self, node: Any) -> Any:
        if isinstance(node, simdjson.Object):
            keys = list(node.keys())
            if len(keys) > _MAX_KEYS or len(set(keys)) < len(keys) or "\0" in "".join(keys):
                raise _IrregularError
            return {key: self._convert(node[key]) for key in keys}
        if not isinstance(node, simdjson.Array):
            return node
        if len(node) and isinstance(node[0], simdjson.Object):
            self._lists += 1
            return [self._convert(item) for item in node]
        if len(node) <= MAX_RANK and not (len(node) and isinstance(node[0], simdjson.Array)):
            self._lists += 1
            return node.as_list()  # It may be a shape.
        shape = self._measure(node)
        for kind, dtype in _BUFFERS.items():
            with suppress(TypeError):
                array = np.frombuffer(node.as_buffer(of_type=kind), dtype).reshape(shape)
                # Among floats, a large integer has been rounded already.
                if kind == "i" or not array.size or max(array.max(), -array.min()) < 2**53:
                    return array
        return node.as_list()

    def _measure(self, node: Any) -> list[int]:
        shape, first = [], node
        while isinstance(first, simdjson.Array):
            shape.append(len(first))
            first = first[0] if len(first) else None
        if len(shape) > MAX_RANK:
            raise _IrregularError
        self._check_lengths(node, shape[1:])
        return shape

    def _check_lengths(self, node: Any, inner: list[int]) -> None:
        self._lists += 1
        for item in node if inner else ():
            if not isinstance(item, simdjson.Array) or len(item) != inner[0]:
                raise _IrregularError
            if len(inner) > 1:
                self._check_lengths(item, inner[1:])
            else:
                self._lists += 1
