"""Fewer multiplications for wide convolutions: Winograd's minimal filtering, down the rows.

A tile of output rows is a sum of a few convolutions that are each one row high, over sums of the
input's rows. Only the height is transformed. Rows are whole runs of memory in the blocked layout,
and a second axis would cost more in copies, weights and rounding than it saves.
"""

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
_COST_OF_TRANSFORMS = 100
# Layers with more pairs of channels have small maps, where reading larger weights eats the gain.
_MOST_CHANNEL_PAIRS = 256 * 512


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
    tiling, pads = _TILINGS.get(height), conv.pads
    if tiling is None or pads is None or pads[0] + pads[2] != height - 1:
        return None
    if not conv.is_dense or inputs < block() or inputs * outputs > _MOST_CHANNEL_PAIRS:
        return None
    outputs, inputs, rows = whole_blocks(outputs), whole_blocks(inputs), conv.x.dims[2]
    tiles_a_row = -(-rows // tiling.rows) / rows if rows else 1 / tiling.rows
    saved = inputs * outputs * width * (height - tiles_a_row * tiling.products * tiling.pieces)
    return tiling if saved >= _COST_OF_TRANSFORMS * (inputs + outputs) else None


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
    if tiling is None or conv.pads is None:
        return None
    outputs, inputs, height, _ = conv.shape
    x, width = to_blocked(g, conv.x, inputs), whole_blocks(outputs)
    top, left, bottom, right = conv.pads
    pads = [top, left, bottom + tiling.rows - 1 + tiling.pieces * tiling.taps - height, right]
    bias = None if conv.bias is None else conv.bias.const
    batch, _, rows, columns = node.outputs[0].dims
    tiles, products = rows and -(-rows // tiling.rows), []
    for index, filters in enumerate(_filters(conv.weights.const, tiling, x.lanes, x.width)):
        operands = [_sum_of_rows(g, x, tiling, index, pads), g.const(filters)]
        if index == 0 and bias is not None:  # At the point 1, every row gets all of it.
            operands.append(g.const(np.pad(bias, (0, width - outputs))))
        products.append(nchwc(g, "Conv", operands, (batch, width, tiles, columns)))

    y = _rows_of_tiles(g, products, tiling, g.Shape(x.data, start=2, end=3))
    y.shape = (batch, width, rows, columns)
    return Blocked(y, np.arange(outputs), slid(x, y, conv.shape[2:], conv.attributes)).plain(g)


def _sum_of_rows(g: Rewriter, x: Blocked, tiling: Tiling, index: int, pads: list[int]) -> Value:
    """One row for each tile, by a depthwise convolution that also pads."""
    shares = tiling.of_inputs[index].astype(FLOAT)
    filters = np.tile(shares.repeat(block()), x.width // block()).reshape(x.width, 1, -1, 1)
    options = {"group": x.width, "pads": pads, "strides": [tiling.rows, 1]}
    return nchwc(g, "Conv", [x.data, g.const(filters)], (None, x.width, None, None), **options)


def _rows_of_tiles(g: Rewriter, products: list[Value], tiling: Tiling, height: Value) -> Value:
    """The first `height` rows that the products give, in blocks."""
    width = products[0].dims[1] or 0
    batch, blocks = g.Shape(products[0], end=1), width // block()
    tiles, columns = g.Shape(products[0], start=2, end=3), g.Shape(products[0], start=3)
    row = columns * block()
    apart = [g.reshape(each, [batch, blocks, tiles, 1, row]) for each in products]
    stack = Node("Concat", [*apart], {"axis": 3}, g.origin, parts_are_alike=True)
    [stacked] = g.record(stack, [Type(FLOAT, (None, blocks, None, len(products), None))])
    y = g.const(tiling.powers(tiling.rows).T, FLOAT) @ stacked
    if height.const is None or height.const % tiling.rows:
        y = g.slice(g.reshape(y, [batch, blocks, tiles * tiling.rows, row]), 0, height, 2)
    return g.reshape(y, [batch, width, height, columns])
