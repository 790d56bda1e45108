"""Joining, cutting and enlarging tensors in the blocked layout."""

from dataclasses import replace

import numpy as np

from service.artifact import Array
from service.graph.ir import Node, Value
from service.rewrites.blocked.layout import (
    Blocked,
    as_blocked,
    block,
    extent_of,
    nchwc,
    reordered,
    to_blocked,
)
from service.rewrites.driver import Rewriter, Rules
from service.rewrites.upsampling import whole_scales

rewrites = Rules()


@rewrites("Shape")
def shape_of_blocked(g: Rewriter, node: Node) -> Value | None:
    x = as_blocked(node.reads[0])
    if x is None:
        return None
    sizes = g.ints([g.Shape(x.data, end=1), len(x.lanes), g.Shape(x.data, start=2)])
    return sizes[node.attributes.get("start") : node.attributes.get("end")]


@rewrites("Concat")
def blocked_concat(g: Rewriter, node: Node) -> Value | None:
    """Each part keeps its unused lanes, and the next convolution gives them no weight."""
    if not any(map(as_blocked, node.reads)) or node.attributes["axis"] not in (1, -3):
        return None
    if not all(x.shape is not None and x.dims[1] for x in node.reads):
        return None
    parts = [to_blocked(g, x, x.dims[1] or 0) for x in node.reads]
    starts = np.cumsum([0, *(part.width for part in parts)])
    lanes = np.concatenate([part.lanes + start for part, start in zip(parts, starts, strict=False)])
    y = g.concat([part.data for part in parts], 1)
    return Blocked(y, lanes, extent_of(y, parts[0].extent)).plain(g)


def _channels(g: Rewriter, x: Blocked, channels: Array) -> Value:
    """Some of the channels, in the blocks that hold them."""
    blocks, within = np.divmod(x.lanes[channels], block())
    kept, numbers = np.unique(blocks, return_inverse=True)
    if len(kept) * block() == x.width:
        g.readers[x.data] += 2  # The other channels' readers share it.
    else:
        lanes = (kept[:, None] * block() + np.arange(block())).reshape(-1)
        x = x.holding(g.Gather(x.data, lanes, axis=1))
    return replace(x, lanes=numbers * block() + within).plain(g)


@rewrites("Slice")
def blocked_slice(g: Rewriter, node: Node) -> Value | None:
    x, bounds = as_blocked(node.reads[0]), node.reads[1:]
    if x is None or len(bounds) < 3 or bounds[2].const is None:
        return None
    if 1 not in (axes := bounds[2].const % 4):
        return x.closed(g, g.Slice(x.opened(g), *bounds[:2], axes, *bounds[3:])).plain(g)
    numbers = [b.const.item() for b in bounds if b.const is not None and b.const.size == 1]
    if len(numbers) != len(bounds) or numbers[3:] not in ([], [1]):
        return None
    channels = np.arange(len(x.lanes))[numbers[0] : numbers[1]]
    return _channels(g, x, channels) if channels.size else None


@rewrites("Gather")
def blocked_gather(g: Rewriter, node: Node) -> Value | None:
    """Picking rows or columns, as resizing to the nearest pixel does."""
    x, indices = as_blocked(node.reads[0]), node.reads[1]
    axis = node.attributes.get("axis", 0) % 4
    if x is None or axis < 2 or len(indices.shape or ()) != 1:
        return None
    return x.closed(g, g.Gather(x.opened(g), indices, axis=axis)).plain(g)


@rewrites("Resize")
def blocked_resize(g: Rewriter, node: Node) -> Value | None:
    x, scales = as_blocked(node.reads[0]), whole_scales(node)
    if x is None or scales is None:
        return None
    batch, _, *sizes = node.outputs[0].dims
    options = {"mode": node.attributes["mode"]}
    if options["mode"] == "linear":
        # The two half-pixel modes differ only for an output of size 1.
        coordinates = node.attributes["coordinate_transformation_mode"]
        options["coordinate_transformation_mode"] = coordinates.removeprefix("pytorch_")
    y = nchwc(g, "Upsample", [x.data], (batch, x.width, *sizes), scales=[1, 1, *scales], **options)
    terms = [x.extent[0], *zip(x.extent[1:], scales, strict=True)]
    return Blocked(y, x.lanes, extent_of(y, terms)).plain(g)


@rewrites("Resize")
def blocked_resize_to_any_size(g: Rewriter, node: Node) -> Value | None:
    """Each block is resized as a picture with its channels last, which the kernel does faster."""
    x, options = as_blocked(node.reads[0]), node.attributes
    if x is None or len(node.inputs) != 4 or options["mode"] != "linear" or "antialias" in options:
        return None
    if node.outputs[0].dims[1] != len(x.lanes) or x.width > 2 * len(x.lanes):
        return None
    batch, sizes = g.dim(x.data, 0), node.reads[-1][2:]
    count = batch * (x.width // block())
    blocks = g.reshape(x.data, [count, g.Shape(x.data, start=2), block()])
    resized = g.Resize(blocks, None, None, g.ints([count, sizes, block()]), **options)
    y = g.reshape(resized, [batch, x.width, sizes])
    y.shape = (node.outputs[0].dims[0], x.width, *node.outputs[0].dims[2:])
    return Blocked(y, x.lanes, extent_of(y, (x.extent[0], *extent_of(y)[1:]))).plain(g)


@rewrites("DepthToSpace")
def blocked_depth_to_space(g: Rewriter, node: Node) -> Value | None:
    """With the channels last, it moves whole rows of a cell, however many channels there are."""
    x, step = as_blocked(node.reads[0]), node.attributes["blocksize"]
    batch, channels, *sizes = node.outputs[0].shape or (None, None)
    if x is None or not x.is_in_order or not channels or channels % 4:
        return None
    if node.attributes.get("mode", "DCR") != "DCR":
        return None
    cells = g.Reshape(x.channels_last(g), [0, 0, 0, step, step * channels])
    large = g.ints([g.dim(x.data, 0), g.Shape(x.data, start=2) * step, channels])
    y = g.transpose(g.reshape(g.transpose(cells, [0, 1, 3, 2, 4]), large), [0, 3, 1, 2])
    y.shape = (batch, channels, *sizes)
    return reordered(g, y, channels).plain(g)


@rewrites("Transpose")
def channels_last_from_blocked(g: Rewriter, node: Node) -> Value | None:
    x = as_blocked(node.reads[0])
    if x is None or not x.is_in_order or list(node.attributes["perm"]) != [0, 2, 3, 1]:
        return None
    return x.channels_last(g)
