"""Tensors to and from the values of a JSON document."""

import math
import struct
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import orjson

from service.api.json_reader import MAX_RANK
from service.artifact import Array
from service.errors import InvalidInputError, InvalidRequestError, quote
from service.runtime.feeds import cast

_WORDS = {"NaN": math.nan, "Infinity": math.inf, "-Infinity": -math.inf}
_PACKED_AS = {
    "int8": "b",
    "int16": "h",
    "int32": "i",
    "int64": "q",
    "uint8": "B",
    "uint16": "H",
    "uint32": "I",
    "uint64": "Q",
    "float16": "e",
    "float32": "f",
    "float64": "d",
}
_MAX_EMPTY_ROWS = 2**24


def to_array(name: str, value: Any, dtype: str) -> Array:
    """A number or nested lists, as `dtype`."""
    if isinstance(value, np.ndarray):
        return cast(name, value, dtype)
    shape, items = _flatten(name, value)
    try:
        # It refuses whatever is no number, or would overflow or lose its fraction.
        return np.ndarray(shape, dtype, struct.pack(f"={len(items)}{_PACKED_AS[dtype]}", *items))
    except (KeyError, OverflowError, struct.error):
        cells = np.array([_number(name, item) for item in items], object)  # Others would round.
        return cast(name, cells.reshape(shape), dtype)


def _flatten(name: str, value: Any) -> tuple[list[int], list[Any]]:
    shape, items = [], [value]
    while items and type(items[0]) is list:
        shape.append(len(items[0]))
        if len(items) == 1:
            items = items[0]
        elif set(map(type, items)) == {list} and len(set(map(len, items))) == 1:
            items = list(chain.from_iterable(items))
        else:
            raise _uneven(name)
    if len(shape) > MAX_RANK:
        raise InvalidInputError(f"Input {quote(name)} has more than {MAX_RANK} levels of lists.")
    return shape, items


def with_shape(name: str, array: Array, shape: Sequence[int]) -> Array:
    """`array`, which is flat or else nested as `shape` says."""
    check_shape(name, shape)
    is_nested_otherwise = array.size and array.ndim > 1 and array.shape != tuple(shape)
    if array.size != math.prod(shape) or is_nested_otherwise:
        raise InvalidInputError(
            f"Input {quote(name)} has the shape {list(shape)}, of {math.prod(shape)} values, "
            f"but its data has the shape {list(array.shape)}."
        )
    return array.reshape(shape)


def check_shape(name: str, shape: Sequence[int]) -> None:
    # A tensor with no values costs nothing to send, whatever its other sizes.
    if len(shape) > MAX_RANK or (0 in shape and math.prod(filter(None, shape)) > _MAX_EMPTY_ROWS):
        raise InvalidInputError(f"Input {quote(name)} cannot have the shape {quote(shape)}.")


def write_json(document: Any) -> bytes:
    """JSON in which arrays are nested lists, and non-finite numbers are words."""
    try:
        text = orjson.dumps(document, option=orjson.OPT_SERIALIZE_NUMPY)
        # orjson writes null for a non-finite number. One letter is far quicker to find than a word.
        if text.find(b"null", 0, text.rfind(b"n") + 4) < 0:
            return text
    except TypeError:  # It takes neither rank 0 nor arrays with strides.
        pass
    return orjson.dumps(document, default=_spell_out)


def _spell_out(array: Array) -> Any:
    if array.dtype.kind == "c":
        raise InvalidRequestError("JSON has no complex numbers. Leave that output out.")
    finite = np.isfinite(array)
    if array.ndim and finite.all():
        dense = np.ascontiguousarray(array)
        return orjson.Fragment(orjson.dumps(dense, option=orjson.OPT_SERIALIZE_NUMPY))
    cells = array.astype(object)
    for word, value in _WORDS.items():
        cells[np.isnan(array) if word == "NaN" else array == value] = word
    return cells.tolist()


def _number(name: str, item: Any) -> int | float:
    if isinstance(item, int | float):
        return item
    if isinstance(item, str) and item in _WORDS:
        return _WORDS[item]
    if isinstance(item, list):
        raise _uneven(name)
    raise InvalidInputError(f"Input {quote(name)} must hold only numbers, not {quote(item)}.")


def _uneven(name: str) -> InvalidInputError:
    return InvalidInputError(
        f"Input {quote(name)} is ragged. At each depth, its lists must all have the same length."
    )
