"""Convolutions and pools in the blocked layout."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from service.artifact import Array
from service.graph.checks import check
from service.graph.control import loop
from service.graph.ir import Node, Value
from service.rewrites.blocked.layout import (
    DOMAIN,
    FLOAT,
    Blocked,
    as_blocked,
    block,
    extent_of,
    nchwc,
    reordered,
    spread,
    to_blocked,
    whole_blocks,
)
from service.rewrites.convolutions import Convolution
from service.rewrites.driver import Rewriter, Rules, producer
from service.rewrites.sharing import remembered

rewrites = Rules()


def packed_filters(
    weights: Array, rows: Array, height: int, columns: Array | None, width: int
) -> Array:
    """Filters [output, input, ...] with both axes spread over lanes, in the kernels' order.

    With no `columns`, the inputs are not in blocks.
    """
    wide, size = spread(weights, rows, height, 0), block()
    if columns is None:
        split = wide.reshape(height // size, size, -1).transpose(0, 2, 1)
    else:
        wide = spread(wide, columns, width, 1)
        split = wide.reshape(height // size, size, width // size, size, -1).transpose(0, 2, 4, 3, 1)
    return split.reshape(wide.shape)


_packed = remembered(packed_filters)


@rewrites("Conv", "ConvOnto")
def blocked_convolution(g: Rewriter, node: Node) -> Value | None:
    """ConvOnto adds its result to a last operand, which must have the same shape."""
    onto = node.reads[-1] if node.op == "ConvOnto" else None
    conv = Convolution.of(
        node if onto is None else replace(node, op="Conv", inputs=node.inputs[:-1])
    )
    if conv is None or conv.weights.const is None or not conv.is_constant:
        return None
    (outputs, inputs), groups = conv.shape[:2], conv.groups
    lanes, width, attributes = np.arange(outputs), whole_blocks(outputs), conv.attributes
    columns, depth = None, inputs
    if groups == 1 and inputs < block() and as_blocked(conv.x) is None:
        x = Blocked(conv.x, lanes, extent_of(conv.x))  # The kernel reads these few as they are.
    elif groups == 1:
        x = to_blocked(g, conv.x, inputs)
        columns, depth = x.lanes, x.width
    elif (inputs, outputs) == (1, groups):
        x = to_blocked(g, conv.x, groups)
        lanes, width, attributes = x.lanes, x.width, attributes | {"group": x.width}
    elif inputs % block() == 0 and outputs // groups % block() == 0:
        x, columns = reordered(g, conv.x, inputs * groups), np.arange(inputs)
    else:
        return None
    weights = g.const(_packed(conv.weights.const, lanes, width, columns, depth))
    bias = np.zeros(outputs, FLOAT) if conv.bias is None else conv.bias.const
    assert bias is not None
    operands = [x.data, weights, g.const(spread(bias, lanes, width, 0))]
    if onto is not None:
        operands.append(reordered(g, onto, outputs).data)
    batch, _, *sizes = node.outputs[0].dims
    y = nchwc(g, "Conv", operands, (batch, width, *sizes), **attributes)
    return Blocked(y, lanes, slid(x, y, conv.shape[2:], attributes)).plain(g)


def slid(
    x: Blocked, y: Value, kernel: Sequence[int], attributes: dict[str, Any]
) -> tuple[Hashable, ...]:
    """The extent of `y`, which comes from sliding a window over `x`."""
    terms = [x.extent[0]]
    for axis, size in enumerate(x.extent[1:]):
        stride, dilation = (attributes.get(key, (1, 1))[axis] for key in ("strides", "dilations"))
        lost = (kernel[axis] - 1) * dilation - sum(attributes.get("pads", [0] * 4)[axis::2])
        lost = 0 if "auto_pad" in attributes else lost
        terms.append(size if (lost, stride) == (0, 1) else (size, lost, stride))
    return extent_of(y, terms)


def scaled_channels(
    g: Rewriter, x: Blocked, scale: Value, *addends: Value | None, **attributes: Any
) -> Blocked:
    """`x * scale` as a depthwise convolution, which can then add a vector and a tensor."""
    operands = [x.data, g.Reshape(scale, [x.width, 1, 1, 1]), *addends]
    while operands[-1] is None:
        operands.pop()
    return x.holding(nchwc(g, "Conv", operands, x.data.shape, group=x.width, **attributes))


def open_convolution(g: Rewriter, x: Value) -> Node | None:
    """The blocked convolution that gives `x` to one reader alone, and has no activation yet."""
    unblock = g.sole(x, "Unblock")
    conv = (
        unblock
        and g.readers[unblock.reads[0]] <= 1
        and producer(unblock.reads[0], f"{DOMAIN}.Conv")
    )
    return conv if conv and "activation" not in conv.attributes else None


def extended(g: Rewriter, conv: Node, *operands: Value | None, **attributes: Any) -> Value:
    g.origin, shape = conv.origin, conv.outputs[0].shape
    return nchwc(g, "Conv", [*conv.inputs, *operands], shape, **conv.attributes, **attributes)


@rewrites("ConvMixture")
def convolution_of_each_sample(g: Rewriter, node: Node) -> Value:
    """A convolution that keeps the size, and whose filters are `shares[sample] @ bank`.

    `x` is first broadcast to the height and width `sizes`.
    """
    plain, shares, bank, sizes = node.reads
    assert bank.const is not None
    count, outputs, inputs, *kernel = bank.const.shape
    x, lanes, width = to_blocked(g, plain, inputs), np.arange(outputs), whole_blocks(outputs)
    packed = _packed_bank(bank.const, width, x.lanes, x.width)
    samples = x.closed(g, g.Expand(x.opened(g), g.ints([g.dim(shares, 0), 1, sizes, 1]))).data
    batch = g.dim(samples, 0)
    filters = g.Expand(g.Reshape(shares, [-1, count]), g.ints([batch, 1])) @ packed

    def convolve(sample: Value) -> list[Value]:
        operands = [samples[sample[None]], g.Reshape(filters[sample], [width, x.width, *kernel])]
        return [nchwc(g, "Conv", operands, (1, width, None, None), **node.attributes)]

    [stacked] = loop(g, convolve, [], trips=batch)
    y = g.reshape(stacked, [batch, width, g.Shape(samples, start=2)])
    y.shape = (node.outputs[0].dims[0], width, *node.outputs[0].dims[2:])
    return Blocked(y, lanes, extent_of(y)).plain(g)


@remembered
def _packed_bank(bank: Array, height: int, columns: Array, width: int) -> Array:
    rows = np.arange(bank.shape[1])
    return np.stack(
        [packed_filters(each, rows, height, columns, width).reshape(-1) for each in bank]
    )


@rewrites("MaxPool", "AveragePool", "GlobalMaxPool", "GlobalAveragePool")
def blocked_pool(g: Rewriter, node: Node) -> Value | None:
    plain, options = node.reads[0], node.attributes
    channels = plain.dims[1] if plain.dtype == FLOAT and len(plain.shape or ()) == 4 else None
    if not channels or len(node.outputs) > 1 or {"ceil_mode", "dilations"} & options.keys():
        return None
    # onnxruntime would put whole blocks in the layout itself, and without the check.
    if as_blocked(plain) is None and channels % block():
        return None
    x, (batch, _, *sizes) = to_blocked(g, plain, channels), node.outputs[0].dims
    y = nchwc(g, node.op, [_large_enough(g, x.data, options)], (batch, x.width, *sizes), **options)
    return Blocked(y, x.lanes, slid(x, y, options.get("kernel_shape", (1, 1)), options)).plain(g)


def _large_enough(g: Rewriter, x: Value, pool: dict[str, Any]) -> Value:
    """The pools' kernel dies of an empty result, and miscounts a window that overhangs padding."""
    if "kernel_shape" not in pool or "auto_pad" in pool:
        return x
    least = pool["kernel_shape"] - np.reshape(pool.get("pads", [0] * 4), (2, 2)).sum(0)
    if not pool.get("count_include_pad"):  # One window may overhang by less than a stride.
        least -= np.array(pool.get("strides", [1, 1])) - 1
    if least.max() <= 1:
        return x
    return check(g, x, g.Shape(x, start=2) >= least, "its input is smaller than its window")
