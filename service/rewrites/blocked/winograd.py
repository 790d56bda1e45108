"""Fewer multiplications for wide convolutions: Winograd's minimal filtering, down the rows.

A tile of output rows is a sum of a few convolutions that are each one row high, over sums of the
input's rows. Only the height is transformed. Rows are whole runs of memory in the blocked layout,
and a second axis would cost more in copies, weights and rounding than it saves.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from service.artifact import Array
from service.graph.ir import Node, Value
from service.graph.schemas import Type
from service.rewrites.blocked.convolution import packed_filters, slid
from service.rewrites.blocked.layout import FLOAT, Blocked, block, nchwc, to_blocked, whole_blocks
from service.rewrites.convolutions import Convolution
from service.rewrites.driver import Rewriter, Rules
from service.rewrites.sharing import remembered

rewrites = Rules()

# Where the polynomials are evaluated, besides infinity. These magnify rounding the least.
_POINTS = np.array([1, 0, -1, 2, -0.5, -2, 0.5])
# Moving one channel of a pixel through the transforms takes as long as this many multiplications.
_COST_OF_TRANSFORMS = 90
# Layers with more pairs of channels have small maps, where reading larger weights eats the gain.
_MOST_CHANNEL_PAIRS = 256 * 512
# A larger dilation may leave most of each tile empty, so it needs a known height.
_WIDEST_BLIND_GAP = 4
# A filter of so few values counts or masks, and what reads its result may rely on an exact 0.
_FEW_WEIGHTS = 16


@dataclass(frozen=True)
class Tiling:
    """`rows` outputs of a filter with `taps` rows, from `rows + taps - 1` products.

    A taller filter is cut into pieces, which line up with the tiles only if `taps` is `rows`.
    """

    rows: int
    taps: int
    pieces: int = 1

    @property
    def products(self) -> int:
        return self.rows + self.taps - 1

    def powers(self, count: int) -> Array:
        """[product, coefficient]: evaluates a polynomial at each point, and last at infinity."""
        finite = np.vander(_POINTS[: self.products - 1], count, increasing=True)
        return np.vstack([finite, np.eye(count)[-1]])

    @cached_property
    def of_inputs(self) -> Array:
        """[product, input row]. Filtering is the transpose of multiplying polynomials."""
        return np.linalg.inv(self.powers(self.products)).T


_TILINGS = {3: Tiling(4, 3), 5: Tiling(4, 5), 7: Tiling(4, 4, 2), 9: Tiling(3, 3, 3)}


def _worthwhile_tiling(conv: Convolution) -> Tiling | None:
    outputs, inputs, height, width = conv.shape
    tiling, pads, gap, rows = _TILINGS.get(height), conv.pads, _dilations(conv)[0], conv.x.dims[2]
    if tiling is None or pads is None or pads[0] % gap or pads[0] + pads[2] != (height - 1) * gap:
        return None
    if conv.groups != 1 or max(conv.attributes.get("strides", [1])) > 1:
        return None
    if inputs < block() or inputs * outputs > _MOST_CHANNEL_PAIRS:
        return None
    if rows and (rows < tiling.rows or gap > _WIDEST_BLIND_GAP):
        # The last tile may be part empty, and the kernel skips the taps that read padding.
        tiles = -(-rows // (tiling.rows * gap)) * gap / rows
        taps = sum(max(rows - abs(tap * gap - pads[0]), 0) for tap in range(height)) / rows
    elif gap <= _WIDEST_BLIND_GAP:  # Plans that choose alike can share their weights.
        tiles, taps = 1 / tiling.rows, height
    else:
        return None
    outputs, inputs = whole_blocks(outputs), whole_blocks(inputs)
    saved = inputs * outputs * width * (taps - tiles * tiling.products * tiling.pieces)
    return tiling if saved >= _COST_OF_TRANSFORMS * (inputs + outputs) else None


def _dilations(conv: Convolution) -> list[int]:
    return list(conv.attributes.get("dilations", [1, 1]))


@remembered
def _filters(weights: Array, tiling: Tiling, columns: Array, depth: int) -> Array:
    """[product, output, input, piece, column], each product's in the kernels' order."""
    outputs, inputs, height, width = weights.shape
    whole = np.zeros((tiling.pieces * tiling.taps, width, outputs, inputs), FLOAT)
    whole[:height] = weights.transpose(2, 3, 0, 1)
    taps = whole.reshape(tiling.pieces, tiling.taps, width, outputs, inputs)
    mixed = np.einsum("pt,ktxoi->pkxoi", tiling.powers(tiling.taps).astype(FLOAT), taps)
    lanes, filters = np.arange(outputs), mixed.transpose(0, 3, 4, 1, 2)
    return np.stack(
        [packed_filters(f, lanes, whole_blocks(outputs), columns, depth) for f in filters]
    )


@rewrites("Conv")
def minimal_filtering(g: Rewriter, node: Node) -> Value | None:
    conv = Convolution.of(node)
    if conv is None or conv.weights.const is None or not conv.is_constant:
        return None
    tiling = _worthwhile_tiling(conv)
    if tiling is None or len(np.unique(conv.weights.const[0])) <= _FEW_WEIGHTS:
        return None
    outputs, inputs = conv.shape[:2]
    x, width = to_blocked(g, conv.x, inputs), whole_blocks(outputs)
    dilations, (batch, _, rows, columns) = _dilations(conv), node.outputs[0].dims
    gap = dilations[0]
    shape = batch, width, rows and -(-rows // (tiling.rows * gap)) * gap, columns
    filters = _filters(conv.weights.const, tiling, x.lanes, x.width)
    # At the first point, 1, every row of a tile gets the whole of the product.
    biases = np.zeros((len(filters), width), FLOAT)
    biases[0, :outputs] = 0 if conv.bias is None else conv.bias.const
    products = [
        nchwc(g, "Conv", [sums, g.const(weights), g.const(bias)], shape, dilations=dilations)
        for sums, weights, bias in zip(_sums(g, x, conv, tiling), filters, biases, strict=True)
    ]
    y = _rows_of_tiles(g, products, tiling, gap, g.Shape(x.data, start=2, end=3))
    y.shape = (batch, width, rows, columns)
    return Blocked(y, np.arange(outputs), slid(x, y, conv.shape[2:], conv.attributes)).plain(g)


def _sums(g: Rewriter, x: Blocked, conv: Convolution, tiling: Tiling) -> Iterator[Value]:
    """Each product's input: a row for each tile, by a depthwise convolution that also pads."""
    (top, left, bottom, right), gap, data = conv.pads or [], _dilations(conv)[0], x.data
    if gap > 1:  # With `gap` rows side by side, those that the filter reads become neighbours.
        batch, height, columns = g.dim(data, 0), g.dim(data, 2), g.dim(data, 3) + (left + right)
        padded = g.Pad(x.opened(g), g.ints([0, 0, 0, left, 0, 0, 0, -height % gap, right, 0]))
        data = g.reshape(padded, [batch, x.width, (height + (gap - 1)) / gap, columns * gap])
        top, left, bottom, right = top // gap, 0, bottom // gap, 0
    bottom += tiling.rows - 1 + tiling.pieces * tiling.taps - conv.shape[2]
    options = {"group": x.width, "pads": [top, left, bottom, right], "strides": [tiling.rows, 1]}
    for shares in tiling.of_inputs.astype(FLOAT):
        filters = np.tile(shares.repeat(block()), x.width // block()).reshape(x.width, 1, -1, 1)
        sums = nchwc(g, "Conv", [data, g.const(filters)], (None, x.width, None, None), **options)
        if gap > 1:
            sums = g.reshape(sums, [batch, x.width, g.dim(sums, 2) * gap, columns])
        yield sums


def _rows_of_tiles(
    g: Rewriter, products: list[Value], tiling: Tiling, gap: int, height: Value
) -> Value:
    """The first `height` rows that the products give, in blocks."""
    width = products[0].dims[1] or 0
    batch, blocks = g.Shape(products[0], end=1), width // block()
    tiles, columns = g.Shape(products[0], start=2, end=3), g.Shape(products[0], start=3)
    row = columns * block()
    apart = g.ints([batch, blocks, tiles / gap, 1, row * gap])
    parts: list[Value | None] = [g.reshape(each, apart) for each in products]
    stack = Node("Concat", parts, {"axis": 3}, g.origin, parts_are_alike=True)
    [stacked] = g.record(stack, [Type(FLOAT, (None, blocks, None, len(parts), None))])
    y = g.const(tiling.powers(tiling.rows).T, FLOAT) @ stacked
    if height.const is None or height.const % (tiling.rows * gap):
        y = g.slice(g.reshape(y, [batch, blocks, tiles * tiling.rows, row]), 0, height, 2)
    return g.reshape(y, [batch, width, height, columns])
