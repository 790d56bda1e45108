"""The order of the rewrites."""

import onnxruntime

from service.graph.ir import Graph
from service.rewrites import affine, algebra, kernels, upsampling
from service.rewrites.blocked import convolution, elementwise, layout, movement, winograd
from service.rewrites.driver import apply

# Artifacts are keyed by the build of onnxruntime, and not by the provider chosen from it. So a
# build with an accelerator gets graphs that any provider can run. Azure's runs no operators.
_CPU_PROVIDERS = {"CPUExecutionProvider", "AzureExecutionProvider"}
_QUANTISED = {"QuantizeLinear", "DequantizeLinear", "DynamicQuantizeLinear"}


def simplified(graph: Graph) -> Graph:
    """Standard ONNX with constant weights, for any execution provider or for a quantiser."""
    return apply(graph, affine.rewrites, algebra.rewrites)


def for_this_cpu(graph: Graph) -> Graph:
    """A simplified graph in operators and layouts that suit only this machine's CPU provider."""
    ops = {node.op for node in graph.walk()}
    if ops & _QUANTISED or set(onnxruntime.get_available_providers()) - _CPU_PROVIDERS:
        return graph
    if (
        ops.isdisjoint({"Conv", "ConvTranspose", "MaxPool", "AveragePool"})
        or not layout.block_size()
    ):
        return apply(graph, kernels.rewrites) if "Softmax" in ops else graph
    graph = apply(graph, kernels.rewrites, upsampling.rewrites)
    blocking = winograd.rewrites, convolution.rewrites, elementwise.rewrites, movement.rewrites
    graph = apply(graph, *blocking, passes=1)
    return apply(graph, layout.exits, passes=1)
