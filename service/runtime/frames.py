"""Messages between the server and a child: a small header, then tensors as raw buffers."""

import pickle
import struct
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from service.artifact import Array, Tensors

Message = tuple[Any, list[Tensors]]
"""A header, and groups of tensors. A reply's header may be an error, which the caller raises."""

PREFIX = struct.Struct("<QQ")  # The header's length, and the length of all that follows.
ALIGNMENT = 64
_PADDING = bytes(ALIGNMENT)


def pack(
    header: Any, groups: Sequence[Tensors], place_of: Callable[[Array], int | None]
) -> list[bytes | memoryview]:
    """A tensor that has a place in shared memory is only named."""
    layout = [
        (index, name, x.dtype.str, x.shape, place_of(x))
        for index, tensors in enumerate(groups)
        for name, x in tensors.items()
    ]
    head = pickle.dumps((header, len(groups), layout))
    parts: list[bytes | memoryview] = [head]
    size = len(head)
    for index, name, _, _, place in layout:
        if place is None:
            array, gap = groups[index][name], -size % ALIGNMENT
            parts += [_PADDING[:gap], array.ravel().view(np.uint8).data]
            size += gap + array.nbytes
    return [PREFIX.pack(len(head), size), *filter(len, parts)]


def unpack(head_size: int, payload: Array, shared: Array | None) -> Message:
    """The tensors are views of `payload`, or of the `shared` bytes that their places count from."""
    header, count, layout = pickle.loads(payload.data[:head_size])
    groups: list[Tensors] = [{} for _ in range(count)]
    offset = head_size
    for index, name, dtype, shape, place in layout:
        if place is None:
            offset += -offset % ALIGNMENT
            groups[index][name] = array = np.ndarray(shape, dtype, payload, offset)
            offset += array.nbytes
        else:
            groups[index][name] = np.ndarray(shape, dtype, shared, place)
    return header, groups
