"""One general scatter, with StableHLO's semantics: https://openxla.org/stablehlo/spec#scatter."""

import math
from collections.abc import Callable, Sequence
from typing import Any, Literal

import numpy as np

from service.artifact import Array

Reduction = Literal["update", "add", "multiply", "max", "min"]
# StableHLO skips an element that falls outside the operand. Paddle raises instead, in some
# operators after counting negative indices from the end; its windows also span their axes.
OutOfRange = Literal["skip", "raise", "wrap"]

_UFUNCS = {"add": np.add, "multiply": np.multiply, "max": np.maximum, "min": np.minimum}


def scatter(
    operand: Array,
    indices: Array,
    updates: Array,
    *,
    update_window_dims: Sequence[int],
    inserted_window_dims: Sequence[int],
    scatter_dims_to_operand_dims: Sequence[int],
    index_vector_dim: int,
    reduction: Reduction = "update",
    include_self: bool = True,
    out_of_range: OutOfRange = "skip",
) -> Array:
    """Updates apply in the order of their indices, so the last duplicate of an `update` wins.

    Without `include_self`, an element that gets any update forgets the operand's value.
    """
    indexed = list(scatter_dims_to_operand_dims)
    if index_vector_dim == indices.ndim:
        indices = indices[..., None]
    starts = np.moveaxis(indices, index_vector_dim, -1)
    updates = np.moveaxis(updates, update_window_dims, range(-len(update_window_dims), 0))
    grid, sizes = starts.shape[:-1], updates.shape[starts.ndim - 1 :]
    if updates.shape[: len(grid)] != grid or starts.shape[-1] != len(indexed):
        raise ValueError(f"indices {list(starts.shape)} do not fit updates {list(updates.shape)}")
    window = window_shape(sizes, inserted_window_dims)
    starts = starts.reshape(math.prod(grid), len(indexed)).astype(np.int64, copy=False)
    if out_of_range != "skip":
        starts = _validated(starts, operand.shape, window, indexed, out_of_range == "wrap")

    # Trailing axes that every window covers whole are moved as rows, not element by element.
    lead = operand.ndim
    while lead and lead - 1 not in indexed and window[lead - 1] == operand.shape[lead - 1]:
        lead -= 1
    coordinates = window_coordinates(np.arange, starts, window[:lead], indexed)
    placed = (len(starts), *window[:lead])
    positions = np.asarray(flat_positions(coordinates, operand.shape[:lead]))
    if positions.shape != placed:  # `put` would copy the read-only view that any broadcast gives.
        positions = np.broadcast_to(positions, placed)
    positions = positions.ravel()
    width = math.prod(operand.shape[lead:])
    rows = updates.reshape(len(positions), width)
    if out_of_range == "skip":
        inside = np.ones(placed, bool)
        for coordinate, size in zip(coordinates, operand.shape, strict=False):
            inside &= (coordinate >= 0) & (coordinate < size)
        positions, rows = positions[inside.ravel()], rows[inside.ravel()]

    result = operand.copy()
    if result.size:
        _apply(result.reshape(-1, width), positions, rows, reduction, include_self)
    return result


def window_shape(sizes: Sequence[Any], inserted_window_dims: Sequence[int]) -> list[Any]:
    """An update window's size on each of the operand's axes."""
    window = list(sizes)
    for axis in sorted(inserted_window_dims):
        window.insert(axis, 1)
    return window


def window_coordinates(
    arange: Callable[[Any], Any], starts: Any, window: Sequence[Any], indexed: list[int]
) -> list[Any]:
    """For each axis, where every update element lands. They broadcast to [len(starts), *window]."""
    coordinates = []
    for axis, size in enumerate(window):
        before, after = (None,) * (axis + 1), (None,) * (len(window) - axis - 1)
        coordinate = arange(size)[(*before, slice(None), *after)]
        if axis in indexed:
            start = starts[(slice(None), indexed.index(axis), *before, *after)]
            coordinate = start if isinstance(size, int) and size == 1 else start + coordinate
        coordinates.append(coordinate)
    return coordinates


def flat_positions(coordinates: Sequence[Any], shape: Sequence[Any]) -> Any:
    position = coordinates[0] if coordinates else 0
    for coordinate, size in zip(coordinates[1:], shape[1:], strict=True):
        position = position * size + coordinate
    return position


def identity(reduction: Reduction, dtype: np.dtype[Any]) -> Array:
    """The value that a reduction leaves any other unchanged by."""
    if reduction not in ("max", "min"):
        return np.array(reduction == "multiply", dtype)
    if dtype.kind in "iu":
        return np.array(np.iinfo(dtype).min if reduction == "max" else np.iinfo(dtype).max, dtype)
    lowest = -np.inf if dtype.kind == "f" else 0
    return np.array(lowest if reduction == "max" else np.inf, dtype)


def _validated(
    starts: Array, shape: tuple[int, ...], window: list[int], indexed: list[int], wrap: bool
) -> Array:
    if any(axis not in indexed and window[axis] != size for axis, size in enumerate(shape)):
        raise ValueError(f"updates of the shape {window} do not fit a tensor of {list(shape)}")
    negative = False
    for column, axis in zip(starts.T, indexed, strict=True):
        for index in (column.min(), column.max()) if len(column) else ():
            if not -shape[axis] * wrap <= index <= shape[axis] - window[axis]:
                raise IndexError(f"index {index} is out of range for axis {axis} of {list(shape)}")
            negative |= index < 0
    return starts + (starts < 0) * np.take(shape, indexed) if negative else starts


def _apply(
    result: Array, positions: Array, rows: Array, reduction: Reduction, include_self: bool
) -> None:
    rows = np.ascontiguousarray(rows)
    if reduction == "update" or not include_self:
        first = (
            rows
            if reduction == "update"
            else np.full_like(result[0], identity(reduction, result.dtype))
        )
        # `put` is a plain loop, so the last duplicate wins. Indexed assignment promises no order.
        whole_row = np.dtype((np.void, result[0].nbytes))
        result.view(whole_row).put(positions, first.view(whole_row))
    if reduction == "update":
        return
    if reduction == "add" and result.dtype == np.float32 and result.shape[1] % 2 == 0:
        result, rows = result.view(np.complex64), rows.view(np.complex64)  # Two sums at a time.
    # `ufunc.at` has a fast loop for one dimension only. Chunks keep its indices in the cache.
    width = result.shape[1]
    chunk = max(1, min(len(positions), (1 << 14) // width))
    columns = np.tile(np.arange(width), chunk)
    with np.errstate(all="ignore"):
        for start in range(0, len(positions), chunk):
            elements = np.repeat(positions[start : start + chunk] * width, width)
            elements += columns[: len(elements)]
            values = rows[start : start + chunk]
            _UFUNCS[reduction].at(result.reshape(-1), elements, values.ravel())
