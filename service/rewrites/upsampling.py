"""Doing work before a map is enlarged, when there is less of it."""

from dataclasses import replace

import numpy as np

from service.artifact import Array
from service.graph.ir import Node, Value, static
from service.graph.schemas import Type
from service.rewrites.blocked.layout import block, whole_blocks
from service.rewrites.convolutions import ACTIVATIONS, Convolution
from service.rewrites.driver import Rewriter, Rules, producer

rewrites = Rules()

# Along one axis, two outputs lie between each pair of small pixels. This says which of the pair
# each of an output's three taps reads: [output, small pixel, tap].
_TAPS = np.array([[[1, 1, 0], [0, 0, 1]], [[1, 0, 0], [0, 1, 1]]], np.float32)
# A gated expansion is merged only if it multiplies the channels by this, into a bank this small.
_LEAST_EXPANSION, _LARGEST_BANK = 3, 1 << 20


def whole_scales(node: Node | None) -> list[int] | None:
    """The whole numbers by which a Resize enlarges the height and the width, if it does."""
    if node is None or node.op != "Resize" or len(node.reads[0].shape or ()) != 4:
        return None
    before, after = static(node.reads[0].dims[2:]), static(node.outputs[0].dims[2:])
    if len(node.inputs) == 3 and (given := node.reads[-1].const) is not None:
        scales = given
    elif before and after and all(before):
        scales = np.array([1, 1, *np.divide(after, before)])
    else:
        return None
    way = [node.attributes.get(key) for key in ("mode", "coordinate_transformation_mode")]
    repeats = way == ["nearest", "asymmetric"] and node.attributes.get("nearest_mode") == "floor"
    if not (repeats or way[0] == "linear") or (scales % 1).any() or (scales[:2] != 1).any():
        return None
    return [int(scale) for scale in scales[2:]] if scales.min() >= 1 else None


def _doubled(x: Value) -> Node | None:
    """The Resize that gives `x` by repeating each pixel an even number of times each way."""
    scales = whole_scales(x.node)
    if x.node is None or scales is None or x.node.attributes["mode"] != "nearest":
        return None
    return None if any(scale % 2 for scale in scales) else x.node


def _halved(g: Rewriter, resize: Node) -> Value:
    scales = [scale // 2 for scale in whole_scales(resize) or ()]
    x = resize.reads[0]
    return x if scales == [1, 1] else g.Resize(x, None, [1, 1, *scales], **resize.attributes)


def _gains_from_halving(conv: Convolution) -> bool:
    is_three_by_three = conv.is_dense and conv.shape[2:] == (3, 3) and conv.pads == [1] * 4
    return conv.is_constant and (conv.is_pointwise or (is_three_by_three and conv.shape[1] >= 16))


def _phases(g: Rewriter, x: Value, weights: Array, bias: Value | None, pad: int) -> Value:
    """Each of the filters [step, step, output, input, ...] gives one pixel of each output cell."""
    step, filters = len(weights), weights.reshape(-1, *weights.shape[3:])
    shift = None if bias is None else g.Tile(bias, [step**2])
    return g.DepthToSpace(g.Conv(x, filters, shift, pads=[pad] * 4), blocksize=step)


def _weave(g: Rewriter, x: Value) -> tuple[Value, int] | None:
    """The input and the step of the DepthToSpace that gives `x`, if its phases are outermost."""
    node = g.sole(x, "DepthToSpace")
    if node is None or node.attributes.get("mode", "DCR") != "DCR":
        return None
    return node.reads[0], node.attributes["blocksize"]


@rewrites("Conv")
def convolve_before_enlarging(g: Rewriter, node: Node) -> Value | None:
    """Conv1x1(Resize(x)) -> Resize(Conv1x1(x)); Conv3x3(Repeat(x)) -> DepthToSpace(Conv2x2(x))."""
    conv = Convolution.of(node)
    resize = conv.x.node if conv else None
    if (
        conv is None
        or resize is None
        or conv.weights.const is None
        or not _gains_from_halving(conv)
    ):
        return None
    if conv.is_pointwise and (scales := whole_scales(resize)):
        small = conv.build(g, x=resize.reads[0])
        return g.Resize(small, None, [1, 1, *scales], **resize.attributes)
    if _doubled(conv.x) is None:
        return None
    across = np.einsum("qbx,oiyx->qboiy", _TAPS, conv.weights.const)
    weights = np.einsum("pay,qboiy->pqoiab", _TAPS, across)
    woven = _phases(g, _halved(g, resize), weights, conv.bias, pad=1)
    return g.slice(woven, [1, 1], [-1, -1], [2, 3])


@rewrites("Conv")
def convolve_enlarged_parts_apart(g: Rewriter, node: Node) -> Value | None:
    """Conv(Concat(Repeat(x), y)) -> Conv(Repeat(x)) + Conv(y), so that the first can shrink."""
    conv = Convolution.of(node)
    concat = producer(conv.x, "Concat") if conv else None
    if conv is None or concat is None or conv.weights.const is None:
        return None
    sizes = [x.dims[1] if x.shape else None for x in concat.reads]
    resizes = [resize for x in concat.reads if (resize := _doubled(x))]
    if concat.attributes["axis"] not in (1, -3) or not all(sizes) or not resizes:
        return None
    if not _gains_from_halving(conv):
        return None
    is_enlarged = np.repeat([_doubled(x) is not None for x in concat.reads], np.array(sizes))
    small = g.concat([_halved(g, resize) for resize in resizes], 1)
    large = g.Resize(small, None, [1, 1, 2, 2], **resizes[0].attributes)
    first = conv.build(g, x=large, weights=g.const(conv.weights.const[:, is_enlarged]))
    if is_enlarged.all():
        return first
    rest = g.concat([x for x in concat.reads if _doubled(x) is None], 1)
    operands: list[Value | None] = [rest, g.const(conv.weights.const[:, ~is_enlarged]), first]
    # Like Concat, and unlike Add, ConvOnto refuses sizes that differ.
    return g.record(
        Node("ConvOnto", operands, conv.attributes, g.origin), [Type.of(node.outputs[0])]
    )[0]


@rewrites("Conv")
def convolve_pyramid_level_apart(g: Rewriter, node: Node) -> Value | None:
    """Conv(Conv1x1(x) * gate + Repeat(y)) -> Conv(x) + Conv(Repeat(y)), where `x` is narrow.

    The first Conv's filters take in the expansion and the gate, so each sample has its own.
    """
    conv = Convolution.of(node)
    total = g.sole(conv.x, "Add") if conv else None
    if conv is None or total is None or conv.weights.const is None or not _gains_from_halving(conv):
        return None
    for lateral, enlarged in (total.reads, total.reads[::-1]):
        gating, resize = g.sole(lateral, "Mul"), _doubled(enlarged)
        if gating is None or resize is None or enlarged.dims[1] != conv.shape[1]:
            continue
        wide, gate = gating.reads
        expansion = Convolution.of(g.sole(wide, "Conv"))
        if expansion is None or expansion.weights.const is None or expansion.bias is not None:
            continue
        channels, narrow = expansion.shape[:2]
        if (
            expansion.is_pointwise
            and (gate.shape or ())[1:] == (channels, 1, 1) == (conv.shape[1], 1, 1)
            and whole_blocks(narrow) * _LEAST_EXPANSION <= channels
            and conv.weights.const.size * narrow <= _LARGEST_BANK
        ):
            bank = conv.weights.const.swapaxes(0, 1)[:, :, None] * expansion.weights.const[:, None]
            sizes = g.Shape(resize.reads[0], start=2) * whole_scales(resize)
            mixture = Node(
                "ConvMixture", [expansion.x, gate, g.const(bank), sizes], conv.attributes, g.origin
            )
            return g.record(mixture, [Type.of(node.outputs[0])])[0] + conv.build(g, x=enlarged)
    return None


@rewrites("ConvTranspose")
def transposed_convolution_as_phases(g: Rewriter, node: Node) -> Value | None:
    """ConvTranspose(x) -> DepthToSpace(Conv1x1(x)), where the windows tile the output."""
    x, weights, *bias = node.reads
    options = node.attributes
    if weights.const is None or weights.dtype != np.float32 or weights.rank != 4:
        return None
    if len({*weights.dims[2:], *options.get("strides", [1])}) > 1 or options.get("group", 1) != 1:
        return None
    if any([*options.get("pads", ()), *options.get("output_padding", ())]):
        return None
    if max(options.get("dilations", [1])) > 1:
        return None
    filters = weights.const.transpose(2, 3, 1, 0)[..., None, None]
    return _phases(g, x, filters, bias[0] if bias else None, pad=0)


@rewrites("Conv")
def convolve_before_weaving(g: Rewriter, node: Node) -> Value | None:
    """Conv1x1(DepthToSpace(x)) -> DepthToSpace(Conv1x1(x)), if all phases' results fit a block."""
    conv = Convolution.of(node)
    weave = _weave(g, conv.x) if conv else None
    if conv is None or weave is None or conv.weights.const is None or not conv.is_pointwise:
        return None
    x, step = weave
    if conv.shape[0] * step**2 > block():
        return None
    apart = np.einsum("pq,oiyx->poqiyx", np.eye(step**2), conv.weights.const)
    return _phases(g, x, apart.reshape(step, step, conv.shape[0], -1, 1, 1), conv.bias, pad=0)


@rewrites("DepthToSpace")
def merge_weaves(g: Rewriter, node: Node) -> Value | None:
    """DepthToSpace(DepthToSpace(x)) -> DepthToSpace(x with its channels in another order)."""
    inner, last = _weave(g, node.reads[0]), node.attributes["blocksize"]
    if (
        inner is None
        or node.attributes.get("mode", "DCR") != "DCR"
        or not (inner[0].shape or (0, 0))[1]
    ):
        return None
    x, first = inner
    channels = np.arange(x.dims[1] or 0).reshape(first, first, last, last, -1)
    return g.DepthToSpace(
        x[:, channels.transpose(0, 2, 1, 3, 4).reshape(-1)], blocksize=first * last
    )


@rewrites(*ACTIVATIONS)
def activate_before_weaving(g: Rewriter, node: Node) -> Value | None:
    """f(DepthToSpace(Conv(x))) -> DepthToSpace(f(Conv(x))), through any slices, so that f fuses."""
    moves, x = [], node.reads[0]
    while move := g.sole(x, "Slice", "DepthToSpace", "Gather"):
        moves.append(move)
        x = move.reads[0]
    if all(move.op != "DepthToSpace" for move in moves) or g.sole(x, "Conv") is None:
        return None
    y = g.op(node.op, x, *node.inputs[1:], **node.attributes)
    for move in reversed(moves):
        [y] = g.record(replace(move, inputs=[y, *move.inputs[1:]]), [Type.of(move.outputs[0])])
    return y
