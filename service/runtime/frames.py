"""Messages between the server and a child: a small header, then tensors as raw buffers."""

import pickle
import struct
from collections.abc import Callable
from typing import Any

import numpy as np

from service.artifact import Array, Tensors

PREFIX = struct.Struct("<QQ")  # The header's length, and the length of all that follows.
ALIGNMENT = 64
_PADDING = bytes(ALIGNMENT)


def pack(
    header: Any, tensors: Tensors, place_of: Callable[[Array], int | None]
) -> list[bytes | memoryview]:
    """A tensor that has a place in shared memory is only named."""
    layout = [(name, x.dtype.str, x.shape, place_of(x)) for name, x in tensors.items()]
    head = pickle.dumps((header, layout))
    parts: list[bytes | memoryview] = [head]
    size = len(head)
    for name, _, _, place in layout:
        if place is None:
            array, gap = tensors[name], -size % ALIGNMENT
            parts += [_PADDING[:gap], array.ravel().view(np.uint8).data]
            size += gap + array.nbytes
    return [PREFIX.pack(len(head), size), *filter(len, parts)]


def unpack(head_size: int, payload: Array, shared: Array | None) -> tuple[Any, Tensors]:
    """The tensors are views of `payload`, or of the `shared` bytes that their places count from."""
    header, layout = pickle.loads(payload.data[:head_size])
    tensors: Tensors = {}
    offset = head_size
    for name, dtype, shape, place in layout:
        if place is None:
            offset += -offset % ALIGNMENT
            tensors[name] = np.ndarray(shape, dtype, payload, offset)
            offset += tensors[name].nbytes
        else:
            tensors[name] = np.ndarray(shape, dtype, shared, place)
    return header, tensors
