"""Memory that the server shares with its children, so that large tensors need no socket."""

import asyncio
import math
import mmap
import os
import tempfile
import weakref
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from service.artifact import Array

SMALLEST_SHARED = 64 * 1024  # A socket carries less than this about as quickly.
_MOST_AT_ONCE = 32 * 2**20  # Copying or freeing more would hold the event loop up.


class SharedMemory:
    """Only the server allocates, and only on its event loop. It lends a child what a call needs."""

    def __init__(self, size: int) -> None:
        self._size = _whole_pages(size)
        self.descriptor = _anonymous_file()
        os.ftruncate(self.descriptor, self._size)
        self._pages = mmap.mmap(self.descriptor, self._size)
        self._address = np.frombuffer(self._pages, np.uint8).ctypes.data
        self._taken: list[tuple[int, int]] = []  # Starts and ends, in order.
        self._freed: deque[tuple[int, int]] = deque()  # An array can end on any thread.
        self.allocations = 0

    def allocate(self, size: int) -> Array:
        """Bytes that are the caller's for as long as any view of them lives.

        They are private if they are few, or there is no room. They are not cleared.
        """
        for index, (start, end) in enumerate(self._gaps() if size >= SMALLEST_SHARED else ()):
            if end - start >= size:
                span = start, start + _whole_pages(size)
                self._taken.insert(index, span)
                self.allocations += 1
                block = np.frombuffer(self._pages, np.uint8, size, start)
                weakref.finalize(block, self._freed.append, span)
                return block
        return np.empty(size, np.uint8)

    def empty(self, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
        return np.ndarray(shape, dtype, self.allocate(math.prod(shape) * dtype.itemsize))

    def place_of(self, array: Array) -> int | None:
        """Where a child can read the array as it lies, if it can."""
        if array.nbytes < SMALLEST_SHARED or not (array.flags.c_contiguous and array.flags.aligned):
            return None
        place = array.ctypes.data - self._address
        return place if 0 <= place < self._size else None

    def share(self, array: Array) -> Array:
        """The array, or a shared copy of it where that is quicker than a socket."""
        if not SMALLEST_SHARED <= array.nbytes <= _MOST_AT_ONCE:
            return array
        if self.place_of(array) is not None:
            return array
        copy = self.empty(array.shape, array.dtype)
        copy[...] = array
        return copy

    def used(self) -> int:
        """The bytes that have been touched and not yet trimmed."""
        return os.fstat(self.descriptor).st_blocks * 512

    async def trim(self) -> None:
        """Give the system back the pages that no array holds."""
        for first in range(0, self._size, _MOST_AT_ONCE) if hasattr(mmap, "MADV_REMOVE") else ():
            for start, end in self._gaps():
                start, end = max(start, first), min(end, first + _MOST_AT_ONCE)
                if start < end:
                    self._pages.madvise(mmap.MADV_REMOVE, start, end - start)
            await asyncio.sleep(0)

    def _gaps(self) -> Iterator[tuple[int, int]]:
        """The one before each taken span, and the rest. Filling the lowest touches fewest pages."""
        while self._freed:
            self._taken.remove(self._freed.pop())
        position = 0
        for start, end in self._taken:
            yield position, start
            position = end
        yield position, self._size


def attach(descriptor: int) -> Array:
    """All the shared bytes, in a child."""
    return np.frombuffer(mmap.mmap(descriptor, 0), np.uint8)


def _anonymous_file() -> int:
    if hasattr(os, "memfd_create"):  # Unlike /dev/shm, a container does not cap it.
        return os.memfd_create("paddleport")
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())


def _whole_pages(size: int) -> int:
    return size + -size % mmap.PAGESIZE
