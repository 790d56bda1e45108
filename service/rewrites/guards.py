"""Keeping onnxruntime's joins from returning uninitialised memory.

They pass over an empty tensor whatever its other sizes, and leave its place in the result
unwritten. That place would hold an earlier run's values, which may be another caller's.
"""

from functools import reduce

import numpy as np

from service.graph.checks import plain_check
from service.graph.control import loop
from service.graph.ir import Graph, Node, Value, static
from service.graph.schemas import Type
from service.rewrites.driver import Rewriter, Rules, apply

rewrites = Rules()


def guarded(graph: Graph) -> Graph:
    """Apply this last: other rules do not see through the checks that it adds."""
    return apply(graph, rewrites, passes=1) if any(map(_may_leave_gaps, graph.walk())) else graph


def _may_leave_gaps(node: Node) -> bool:
    if node.op != "Concat":
        return node.op == "ConcatFromSequence"
    axis = node.attributes["axis"]
    return not node.parts_are_alike and any(
        x.shape is None or static(x.shape[: x.axis(axis)] + x.shape[x.axis(axis) + 1 :]) is None
        for x in node.reads
    )


@rewrites("Concat", "ConcatFromSequence")
def check_that_parts_fill_the_whole(g: Rewriter, node: Node) -> Value | None:
    if not _may_leave_gaps(node):
        return None
    [whole] = g.record(node, [Type.of(node.outputs[0])])
    if node.op == "Concat":
        given = reduce(g.Add, map(g.Size, node.reads))
    else:
        [parts] = node.reads
        [given] = loop(
            g,
            lambda step, total: [total + g.Size(g.SequenceAt(parts, step))],
            [g.const(0, np.int64)],
            trips=g.SequenceLength(parts),
        )
    message = "it cannot join tensors whose other sizes differ"
    return plain_check(g, whole, g.Equal(given, g.Size(whole)), message=message, shape=None)
