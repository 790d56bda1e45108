"""Small networks with seeded weights, and the comparison of a graph with its rewritten self."""

import numpy as np
import onnxruntime

from service.graph.builder import Builder
from service.graph.folding import known_sizes
from service.graph.schemas import Type
from service.graph.writer import Writer
from service.rewrites.pipeline import for_this_cpu, simplified


class Layers(Builder):
    def __init__(self, seed):
        super().__init__()
        self.random = np.random.default_rng(seed)

    def weights(self, *shape, scale=1.0):
        return (self.random.normal(size=shape) * scale).astype("float32")

    def conv(self, x, outputs, kernel=1, stride=1, *, group=1, bias=True, **attributes):
        inputs = x.dims[1] // group
        weights = self.weights(outputs, inputs, kernel, kernel, scale=inputs**-0.5 / kernel)
        if "auto_pad" not in attributes:
            attributes.setdefault("pads", [kernel // 2] * 4)
        shift = self.weights(outputs) if bias else None
        return self.Conv(x, weights, shift, strides=[stride] * 2, group=group, **attributes)

    def depthwise(self, x, kernel=3, stride=1):
        return self.conv(x, x.dims[1], kernel, stride, group=x.dims[1])

    def deconv(self, x, outputs, kernel=2, stride=2, group=1, **attributes):
        weights = self.weights(x.dims[1], outputs // group, kernel, kernel, scale=x.dims[1] ** -0.5)
        return self.ConvTranspose(x, weights, strides=[stride] * 2, group=group, **attributes)

    def norm(self, x):
        gain, bias, mean, deviation = self.weights(4, x.dims[1])
        return self.BatchNormalization(x, gain, bias, mean, deviation**2 + 0.5)

    def gate(self, x):
        squeezed = self.Relu(self.conv(self.GlobalAveragePool(x), 6))
        return self.HardSigmoid(self.conv(squeezed, x.dims[1]))

    def enlarged(self, x, scale=2, mode="nearest", coordinates="asymmetric"):
        options = {"mode": mode, "coordinate_transformation_mode": coordinates}
        return self.Resize(x, None, [1, 1, scale, scale], nearest_mode="floor", **options)

    def resized(self, x, sizes, coordinates):
        options = {"mode": "linear", "coordinate_transformation_mode": coordinates}
        y = self.Resize(x, None, None, self.ints([self.Shape(x, end=2), sizes]), **options)
        y.shape = (*x.dims[:2], *known_sizes(sizes))
        return y


def traced(build, *shapes, seed=0):
    g = Layers(seed)
    inputs = [g.value(Type(np.dtype("float32"), shape), f"x{i}") for i, shape in enumerate(shapes)]
    return g.trace(lambda *xs: [build(g, *xs)], *inputs)


def rewritten(graph):
    return for_this_cpu(simplified(graph))


def operators(graph):
    return [node.op.rpartition(".")[2] for node in graph.walk()]


def runner(graph, *, optimise=True):
    """A function from inputs to the answer, which is None if onnxruntime refuses them."""
    writer = Writer(graph, ["y"], None)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    if not optimise:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    model = writer.model(writer.graph).SerializeToString()
    session = onnxruntime.InferenceSession(
        model, options, disabled_optimizers=["ExpandElimination"]
    )

    def run(*feed):
        try:
            return session.run(None, {f"x{i}": x for i, x in enumerate(feed)})[0]
        except Exception:
            return None

    return run


def assert_same_answers(graph, new, *shape_lists):
    """Both graphs answer alike, or both refuse. Returns how many feeds were answered."""
    before, after, answered = runner(graph, optimise=False), runner(new), 0
    for shapes in shape_lists:
        feed = [Layers(1).weights(*shape) for shape in shapes]
        expected, actual = before(*feed), after(*feed)
        assert (expected is None) == (actual is None), shapes
        if expected is not None:
            answered += 1
            tolerance = 2e-5 * np.abs(expected).max(initial=1)
            np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, strict=True)
    return answered
