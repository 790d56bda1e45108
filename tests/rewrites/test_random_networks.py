"""Rules must also hold where they meet one another."""

import numpy as np
import pytest

from service.compiler.plans import write_plans
from service.graph.control import branch, loop
from service.graph.replay import replay
from tests.rewrites.networks import assert_same_answers, rewritten, runner, traced

WIDTHS = [1, 3, 8, 12, 16, 20, 32, 48]


def network(g, x):
    def pick(options):
        return options[g.random.integers(len(options))]

    def earlier():
        """Often of another size, so that some networks broadcast and some must refuse."""
        return pick(maps[-4:])

    def alike():
        other = earlier()
        return other if other.dims[1] == x.dims[1] else g.conv(other, x.dims[1])

    steps = [
        lambda: g.conv(x, pick(WIDTHS), pick([1, 1, 3]), bias=pick([True, False])),
        lambda: g.conv(x, pick(WIDTHS), pick([1, 2, 3]), pick([1, 2])),
        lambda: g.conv(x, 48, pick([3, 5, 7, 9])),
        lambda: g.conv(x, 48, 5, dilations=[2, 2], pads=[4] * 4),
        lambda: g.deconv(x, pick(WIDTHS), 4, pads=[1] * 4),
        lambda: g.resized(x, g.Shape(earlier(), start=2), "half_pixel"),
        lambda: g.depthwise(x, pick([3, 5])),
        lambda: g.deconv(x, pick(WIDTHS)),
        lambda: g.enlarged(g.conv(x, pick(WIDTHS), 3, 2)),
        lambda: g.enlarged(x, pick([1, 2]), "linear", pick(["half_pixel", "align_corners"])),
        lambda: g.op(pick(["Relu", "HardSwish", "Sigmoid", "Abs"]), x),
        lambda: g.norm(x),
        lambda: x * pick([-0.5, 2, g.weights(x.dims[1], 1, 1)]) + 0.3,
        lambda: g.PRelu(x, g.weights(x.dims[1], 1, 1)),
        lambda: x * g.gate(x),
        lambda: g.op(pick(["Add", "Add", "Sub", "Mul"]), *pick([(x, alike()), (alike(), x)])),
        lambda: g.concat([earlier(), x], 1),
        lambda: x[:, g.random.integers(x.dims[1]) :],
        lambda: g.MaxPool(x, kernel_shape=[3, 3], pads=[1] * 4),
        lambda: branch(g, g.dim(x, 0) > 1, lambda: [g.depthwise(x)], lambda: [x + 1])[0],
    ]
    maps = [x]
    for _ in range(10):
        x = pick(steps)()
        maps.append(x)
    return x


@pytest.mark.parametrize("seed", range(60))
def test_a_random_network_keeps_its_answers_and_its_refusals(seed):
    graph = traced(network, (None, 12, None, None), seed=seed)
    feeds = [[(2, 12, 8, 4)], [(1, 12, 5, 6)], [(3, 12, 1, 1)], [(1, 12, 2, 2)]]
    assert_same_answers(graph, rewritten(graph), *feeds)


@pytest.mark.parametrize("seed", range(30))
def test_a_random_network_of_declared_sizes_keeps_its_answers(seed):
    general = traced(network, (None, 12, None, None), seed=seed)
    sizes = (12, 8 + seed % 9, 4)
    try:
        declared = replay(general, shapes={"x0": (None, *sizes)})
    except ValueError:  # Its sizes do not fit together.
        assert runner(general)(np.zeros((1, *sizes), "float32")) is None
    else:
        assert_same_answers(general, rewritten(declared), [(2, *sizes)])


def test_a_plan_says_whether_it_loops(tmp_path):
    def doubling(g, x):
        return loop(g, lambda _, y: [y * 2], [x], trips=g.dim(x, 0))[0]

    graphs = [traced(build, (None, 3)) for build in (doubling, lambda g, x: x * 2)]
    assert [plan.has_loops for plan in write_plans(graphs, ["y"], tmp_path)] == [True, False]


def test_plans_share_one_copy_of_the_rewritten_weights(tmp_path):
    def build(g, x):
        x = g.Relu(g.norm(g.conv(x, 64, 3)))
        return g.conv(g.enlarged(x * 2), 32, 3)

    general = traced(build, (None, 32, None, None))
    declared = replay(general, shapes={"x0": (None, 32, 8, 8)})
    sizes = []
    for graphs in ([general], [declared, general]):
        write_plans(graphs, ["y"], tmp_path)
        sizes.append((tmp_path / "weights.bin").stat().st_size)
    assert sizes[0] == sizes[1]
