"""Going round the CPU kernels that are slow for certain shapes."""

import math

import numpy as np

from service.graph.ir import Node, Value, static
from service.rewrites.convolutions import Convolution
from service.rewrites.driver import Rewriter, Rules

rewrites = Rules()

# Below this many elements after the axis, working row by row gains nothing.
_SHORTEST_ROW = 64
_FEWEST_CHANNELS_TO_SUM = 32


def _has_long_rows(x: Value, axis: int) -> bool:
    """Whether the axis has a known size, and many elements follow each of its steps."""
    row = static(x.dims[axis + 1 :])
    is_long = x.rank - axis > 2 if row is None else math.prod(row) >= _SHORTEST_ROW
    return is_long and bool(x.dims[axis])


@rewrites("Softmax")
def softmax_in_place(g: Rewriter, node: Node) -> Value | None:
    """Softmax(x) -> e / sum(e), on an early axis, which the kernel would transpose to the end."""
    x = node.reads[0]
    if x.dtype != np.float32 or x.shape is None:
        return None
    axis = x.axis(node.attributes.get("axis", -1))
    if not _has_long_rows(x, axis):
        return None
    powers = g.Exp(x - g.ReduceMax(x, [axis]))
    return powers / g.ReduceSum(powers, [axis])


@rewrites("ReduceSum", "ReduceMean")
def sum_rows_by_product(g: Rewriter, node: Node) -> Value | None:
    """ReduceSum(x, [1]) -> ones @ x, which reads whole rows where the kernel would stride."""
    x, *axes = node.reads
    if x.dtype != np.float32 or x.shape is None or not axes or axes[0].const is None:
        return None
    if axes[0].const.size != 1 or not _has_long_rows(x, axis := x.axis(axes[0].const.item())):
        return None
    count, before, after = x.dims[axis] or 0, g.Shape(x, end=axis), g.Shape(x, start=axis + 1)
    total = g.const(np.ones((1, count), np.float32)) @ g.reshape(
        x, [before, count, g.ReduceProd(after)]
    )
    total = total / count if node.op == "ReduceMean" else total
    y = g.reshape(total, [before, *[1] * node.attributes.get("keepdims", 1), after])
    y.shape = node.outputs[0].shape
    return y


@rewrites("Conv")
def one_filter_as_depthwise(g: Rewriter, node: Node) -> Value | None:
    """Conv(x, one filter) -> Conv1x1(Depthwise(x), ones): a lone filter costs a whole block."""
    conv = Convolution.of(node)
    if conv is None or not conv.is_constant or conv.groups != 1:
        return None
    filters, channels, *kernel = conv.shape
    if filters != 1 or channels < _FEWEST_CHANNELS_TO_SUM or math.prod(kernel) < 9:
        return None
    weights = g.Reshape(conv.weights, [channels, 1, *kernel])
    parts = conv.build(
        g, weights=weights, bias=None, attributes=conv.attributes | {"group": channels}
    )
    return g.Conv(parts, np.ones((1, channels, 1, 1)), conv.bias)


@rewrites("ReduceMean")
def mean_as_pool(g: Rewriter, node: Node) -> Value | None:
    """ReduceMean(x, [2, 3]) -> GlobalAveragePool(x), which has a blocked kernel."""
    x, *axes = node.reads
    if x.dtype != np.float32 or len(x.shape or ()) != 4 or not axes or axes[0].const is None:
        return None
    if sorted(axes[0].const % 4) != [2, 3] or not node.attributes.get("keepdims", 1):
        return None
    return g.GlobalAveragePool(x)
