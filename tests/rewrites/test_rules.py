"""Each rule matches its example, which then gives the same answers at every size."""

import numpy as np
import onnxruntime
import pytest

from service.rewrites import affine, algebra, kernels, upsampling
from service.rewrites.blocked import convolution, elementwise, layout, movement, winograd
from tests.rewrites.networks import assert_same_answers, operators, rewritten, runner, traced

MODULES = [affine, algebra, kernels, upsampling, convolution, elementwise, movement, winograd]
TABLES = [layout.exits, *(module.rewrites for module in MODULES)]
SIZES = [(1, 8, 12), (3, 6, 4), (2, 5, 7), (1, 1, 1), (2, 2, 1), (0, 4, 4)]

needs_blocks = pytest.mark.skipif(not layout.block_size(), reason="This CPU has no blocked layout.")


def pyramid(g, x):
    wide = g.conv(g.Relu(g.conv(x, 12)), 96, bias=False)
    coarse = g.Relu(g.conv(x, 96, 3, 2))
    return g.conv(wide + wide * g.gate(wide) + g.enlarged(coarse), 24, 3)


def joined(kernel):
    def build(g, x):
        half, quarter = g.conv(x, 24, 3, 2), g.conv(x, 20, 3, 4)
        parts = [g.enlarged(quarter, 4), x, g.enlarged(half)]
        return g.Relu(g.conv(g.concat(parts, 1), 24, kernel))

    return build


def head(g, x):
    return g.Sigmoid(g.deconv(g.Relu(g.norm(g.deconv(x, 24))), 1) + 0.5)


def halves(g, x):
    y = g.conv(x, 56)
    return g.conv(g.concat([g.Relu(y[:, 24:]), g.depthwise(y[:, :24])], 1), 8)


EXAMPLES = {
    "fold_into_previous_convolution": [
        lambda g, x: 0.5 - g.norm(g.conv(x, 20, 3) * g.weights(20, 1, 1) + 2) / 3,
        lambda g, x: g.norm(g.deconv(x, 6, 3, group=2)) - g.weights(1, 6, 1, 1),
    ],
    "fold_into_next_convolution": [
        lambda g, x: g.conv(g.norm(x), 8),
        lambda g, x: g.conv(g.norm(x), 8, 3, group=4, pads=[0] * 4),
        lambda g, x: g.depthwise(x * -0.7 + 0.3, 5, 2),
        lambda g, x: g.conv(x * 2 + 1, 8, 3, 2, auto_pad="SAME_UPPER"),
    ],
    "merge_scales": [lambda g, x: x * g.weights(24, 1, 1) / 6],
    "merge_residual_into_gate": [lambda g, x: x * g.gate(x) + x],
    "recognise_hard_swish": [
        lambda g, x: x * g.Clip(x + 3, 0, 6) / 6,
        lambda g, x: g.Clip(x + 3, 0, 6) / 6 * x,
        lambda g, x: x * g.HardSigmoid(x, alpha=0.1666667),
    ],
    "pool_before_expanding": [lambda g, x: g.GlobalAveragePool(g.conv(x, 48))],
    "merge_convolutions": [lambda g, x: g.conv(g.conv(x, 40, 3, 2), 8)],
    "softmax_in_place": [lambda g, x: g.Softmax(x * 50, axis=1)],
    "sum_rows_by_product": [
        lambda g, x: g.ReduceSum(g.conv(x, 20), [1], keepdims=0),
        lambda g, x: g.ReduceMean(g.conv(x, 20), [-3]),
    ],
    "mean_as_pool": [lambda g, x: g.ReduceMean(g.conv(x, 20), [-1, 2])],
    "one_filter_as_depthwise": [lambda g, x: g.conv(g.Relu(g.conv(x, 40)), 1, 5, 2)],
    "convolve_before_enlarging": [
        lambda g, x: g.conv(g.enlarged(x), 20, 3),
        lambda g, x: g.conv(g.enlarged(x, 4), 3, 3),
        lambda g, x: g.conv(g.enlarged(x, 3, "linear", "half_pixel"), 8),
    ],
    "convolve_enlarged_parts_apart": [joined(1), joined(3)],
    "convolve_pyramid_level_apart": [pyramid],
    "convolution_of_each_sample": [pyramid],
    "transposed_convolution_as_phases": [lambda g, x: g.deconv(x, 8, 4, 4)],
    "convolve_before_weaving": [head],
    "merge_weaves": [head],
    "activate_before_weaving": [head],
    "minimal_filtering": [
        lambda g, x: g.conv(x, 32, 5, dilations=[2, 3], pads=[4, 6, 4, 6]),
        lambda g, x: g.conv(x, 32, 7, dilations=[3, 1], pads=[6, 2, 12, 4]),
        lambda g, x: g.Relu(g.conv(g.Relu(g.conv(x, 72)), 56, 3)),
        lambda g, x: g.conv(g.concat([g.conv(x, 40), x], 1), 64, 3, bias=False, pads=[0, 2, 2, 1]),
        *(lambda g, x, kernel=kernel: g.conv(x, 20, kernel) + x[:, :20] for kernel in (5, 7, 9)),
    ],
    "blocked_convolution": [
        lambda g, x: g.conv(g.conv(x, 64, 3, dilations=[2, 2]), 32, 3, group=2),
        lambda g, x: g.conv(x[:, :3], 5, 3, 2, pads=[0, 1, 2, 0]),
        lambda g, x: g.depthwise(x[:, :7]),
    ],
    "blocked_pool": [
        lambda g, x: g.MaxPool(g.conv(x, 20), kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4),
        lambda g, x: g.AveragePool(g.conv(x, 20), kernel_shape=[3, 3], pads=[1] * 4),
        lambda g, x: g.AveragePool(
            g.conv(x, 20), kernel_shape=[3, 3], pads=[1] * 4, count_include_pad=1
        ),
        lambda g, x: g.GlobalMaxPool(g.conv(x, 20)),
    ],
    "blocked_activation": [
        lambda g, x: g.Gelu(g.Clip(g.conv(x, 20), -1, 0.5)),
        lambda g, x: g.Tanh(g.conv(g.LeakyRelu(g.conv(x, 20), alpha=0.3), 8)),
        lambda g, x: g.HardSwish(g.conv(x, 20) * 4),
    ],
    "blocked_affine_step": [lambda g, x: g.norm(g.Relu(g.conv(x, 20)) * 2 + 1)],
    "blocked_prelu": [lambda g, x: g.PRelu(g.conv(x, 20), g.weights(20, 1, 1))],
    "blocked_arithmetic": [
        lambda g, x: g.Relu(g.depthwise(x) + x),
        lambda g, x: g.gate(x) * g.conv(x, 24) - x,
        lambda g, x: g.conv(x, 20) + g.conv(x, 20, 3, 2),
    ],
    "shape_of_blocked": [lambda g, x: g.cast(g.Shape(g.conv(x, 20, 3, 2), start=1), "float32")],
    "blocked_concat": [lambda g, x: g.concat([g.conv(x, 5), x, g.conv(x, 20)], 1)],
    "blocked_slice": [halves, lambda g, x: g.conv(x, 40)[:, 17:-2, 1:, ::2]],
    "blocked_gather": [lambda g, x: g.conv(x, 20)[:, :, [0, 0, -1, 3]]],
    "blocked_resize": [
        lambda g, x: g.enlarged(g.conv(x, 20), 3),
        *(
            lambda g, x, way=way: g.enlarged(g.conv(x, 20), 2, "linear", way)
            for way in ("asymmetric", "align_corners", "half_pixel", "pytorch_half_pixel")
        ),
    ],
    "blocked_resize_to_any_size": [
        lambda g, x, way=way, sizes=sizes: g.resized(g.conv(x, 20), g.ints(sizes), way)
        for way in ("asymmetric", "align_corners", "half_pixel", "pytorch_half_pixel")
        for sizes in ([8, 17], [5, 1], [1, 12])
    ],
    "blocked_depth_to_space": [lambda g, x: g.DepthToSpace(g.conv(x, 80), blocksize=2)],
    "channels_last_from_blocked": [lambda g, x: g.transpose(g.conv(x, 21), [0, 2, 3, 1])],
    "expand_check": [lambda g, x: g.MaxPool(g.conv(x, 20, pads=[1] * 4), kernel_shape=[3, 3])],
    "reorder_output": [lambda g, x: g.conv(x, 21)],
}


@pytest.fixture
def matched(monkeypatch):
    """The names of the rules that have matched."""
    names = set()

    def watched(rule):
        def run(g, node):
            if (replacement := rule(g, node)) is not None:
                names.add(rule.__name__)
            return replacement

        return run

    for table in TABLES:
        by_op = {op: list(map(watched, rules)) for op, rules in table.by_op.items()}
        monkeypatch.setattr(table, "by_op", by_op)
    return names


def test_every_rule_has_an_example():
    rules = {rule for table in TABLES for rules in table.by_op.values() for rule in rules}
    assert {rule.__name__ for rule in rules} == set(EXAMPLES)


@needs_blocks
@pytest.mark.parametrize(
    ("name", "build"), [(name, build) for name, builds in EXAMPLES.items() for build in builds]
)
def test_a_rule_keeps_the_answers(matched, name, build):
    graph = traced(build, (None, 24, None, None))
    new = rewritten(graph)
    assert name in matched
    assert assert_same_answers(graph, new, *([(n, 24, h, w)] for n, h, w in SIZES))


@needs_blocks
def test_a_network_enters_and_leaves_the_blocked_layout_once():
    def build(g, x):
        x = g.HardSwish(g.conv(x, 24) * 0.9 + 0.1) * 1.1 + 0.2
        x = g.depthwise(x, 5)
        return g.Relu(g.conv(x * g.gate(x), 24) + x)

    ops = operators(rewritten(traced(build, (None, 20, None, None))))
    assert (ops.count("ReorderInput"), ops.count("ReorderOutput")) == (1, 1)
    assert not {"Add", "Relu", "HardSwish"} & set(ops)


def test_a_wrong_number_of_channels_is_not_padded_away():
    graph = traced(lambda g, x: g.Conv(x, g.weights(8, 24, 1, 1)), (None,) * 4)
    feeds = [[(1, channels, 3, 3)] for channels in (20, 24, 28, 32)]
    assert assert_same_answers(graph, rewritten(graph), *feeds) == 1


def test_a_shift_that_cancels_a_large_input_stays_before_the_convolution():
    graph = traced(lambda g, x: g.conv(x - 1e6, 8), (1, 4, 2, 2))
    x = 1e6 + np.arange(16, dtype="float32").reshape(1, 4, 2, 2)
    np.testing.assert_allclose(runner(rewritten(graph))(x), runner(graph)(x), atol=1e-4)


def test_a_convolution_that_counts_a_mask_stays_exact():
    def build(g, x):
        return g.Conv(x, np.ones((64, 64, 3, 3)), pads=[1] * 4)

    graph = traced(build, (None, 64, None, None))
    mask = np.tile(np.random.default_rng(0).random((16, 16)) < 0.1, (1, 64, 1, 1)).astype("float32")
    np.testing.assert_array_equal(runner(rewritten(graph))(mask), runner(graph)(mask))


def test_a_scale_of_zero_before_padding_keeps_its_shift():
    scale = np.array([0, 1, 2, 3], "float32")[:, None, None]
    graph = traced(lambda g, x: g.conv(x * scale + 1, 8, 3), (None, 4, None, None))
    assert assert_same_answers(graph, rewritten(graph), [(1, 4, 5, 5)])


def test_a_quantised_graph_keeps_the_patterns_that_onnxruntime_fuses():
    def build(g, x):
        scale, zero = g.const(0.1, "float32"), g.const(0, "int8")
        weights = g.DequantizeLinear(np.ones((8, 4, 1, 1), "int8"), scale, zero)
        x = g.DequantizeLinear(g.QuantizeLinear(x, scale, zero), scale, zero)
        return g.Softmax(g.Conv(x, weights) * 2, axis=1)

    graph = traced(build, (None, 4, None, None))
    assert operators(rewritten(graph)) == operators(graph)


def test_a_build_with_an_accelerator_gets_only_standard_operators(monkeypatch):
    providers = ["CUDAExecutionProvider", "CPUExecutionProvider"]
    monkeypatch.setattr(onnxruntime, "get_available_providers", lambda: providers)
    graph = rewritten(traced(lambda g, x: g.norm(g.conv(x, 8)), (None, 24, None, None)))
    assert [node.op for node in graph.nodes] == ["Conv"]


@needs_blocks
@pytest.mark.parametrize(
    "window",
    [{"kernel_shape": [3, 3]}, {"kernel_shape": [3, 3], "strides": [2, 2], "count_include_pad": 1}],
)
def test_a_pool_refuses_an_input_that_its_blocked_kernel_cannot_take(window):
    run = runner(rewritten(traced(lambda g, x: g.AveragePool(x, **window), (1, 32, None, None))))
    assert run(np.ones((1, 32, 2, 7), "float32")) is None
    np.testing.assert_allclose(run(np.ones((1, 32, 3, 7), "float32")), 1)
