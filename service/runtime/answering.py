"""A child's side of a call: each of its threads answers one socket."""

import os
import socket
import threading
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from service.artifact import Array, Tensors
from service.runtime import frames
from service.runtime.shared_memory import SMALLEST_SHARED, attach

Answer = Callable[[Any, list[Tensors]], frames.Message]


def answer_calls(descriptors: Sequence[str], answer: Answer) -> None:
    """`descriptors` are the arguments that `Child.start` adds."""
    memory, *lanes = map(int, descriptors)
    shared = attach(memory)
    for number in lanes:
        lane = socket.socket(fileno=number)
        lane.setblocking(True)
        threading.Thread(target=_obey, args=[lane, shared, answer]).start()


class _Room:
    """The shared bytes that the server has lent for one reply's tensors."""

    def __init__(self, free: Array) -> None:
        self._free = free
        self._used = 0

    def put(self, array: Array) -> int | None:
        place = self._used
        if not SMALLEST_SHARED <= array.nbytes <= len(self._free) - place:
            return None
        np.ndarray(array.shape, array.dtype, self._free, place)[...] = array
        self._used += array.nbytes + -array.nbytes % frames.ALIGNMENT
        return place


def _obey(lane: socket.socket, shared: Array, answer: Answer) -> None:
    try:
        while True:
            _answer_one(lane, shared, answer)
    finally:
        os._exit(0)  # The server is gone, and other threads may be in the middle of their work.


def _answer_one(lane: socket.socket, shared: Array, answer: Answer) -> None:
    head_size, size = frames.PREFIX.unpack(_read(lane, frames.PREFIX.size).data)
    (header, start, end), groups = frames.unpack(head_size, _read(lane, size), shared)
    parts = frames.pack(*answer(header, groups), _Room(shared[start:end]).put)
    for part in [b"".join(parts)] if sum(map(len, parts)) < SMALLEST_SHARED else parts:
        lane.sendall(part)


def _read(lane: socket.socket, size: int) -> Array:
    payload = np.empty(size, np.uint8)
    rest = payload.data
    while rest:
        if not (count := lane.recv_into(rest, 0, socket.MSG_WAITALL)):
            raise EOFError
        rest = rest[count:]
    return payload
