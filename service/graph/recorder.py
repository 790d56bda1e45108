"""Recording ONNX nodes: each is typed, folded where it can be, and never recorded twice."""

from collections import ChainMap
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from service.graph import folding, schemas
from service.graph.ir import DType, Graph, Node, Value, needed
from service.graph.schemas import Type

if TYPE_CHECKING:
    from service.graph.builder import Builder

_LARGEST_SHARED_BY_VALUE = 64


class Recorder:
    def __init__(self) -> None:
        self.origin = ""
        """The Paddle operator that new nodes come from."""
        self._nodes: list[Node] = []
        self._recorded: ChainMap[Hashable, list[Value]] = ChainMap()
        self._constants: dict[Hashable, Value] = {}

    def value(self, kind: Type, name: str | None = None) -> Value:
        """A value that no node computes yet, such as a graph's input."""
        return Value(cast("Builder", self), *kind, name=name)

    def const(self, data: Any, dtype: Any = None) -> Value:
        """A constant. Python's floats become float64, so that a later cast rounds only once."""
        array = np.asarray(data)
        if dtype is not None and array.dtype != dtype:
            with np.errstate(over="ignore"):
                array = array.astype(dtype)
        small = array.size <= _LARGEST_SHARED_BY_VALUE
        key = (array.dtype, array.shape, array.tobytes()) if small else id(array)
        if (known := self._constants.get(key)) is None:
            known = self._constants[key] = self.value(Type(array.dtype, array.shape))
            known.const = array
        return known

    def cast(self, x: Value, dtype: Any) -> Value:
        return x if x.dtype == dtype else self.op("Cast", x, to=schemas.onnx_dtype(dtype))

    def op(self, op: str, /, *inputs: Any, **attributes: Any) -> Value:
        return self.multi(op, 1, *inputs, **attributes)[0]

    def multi(self, op: str, count: int, /, *inputs: Any, **attributes: Any) -> list[Value]:
        """A node with `count` outputs. Numbers, lists and arrays among `inputs` become constants.

        They take the dtype of the tensors that ONNX requires them to match. Where onnxruntime
        has no kernel for a dtype, the node runs in another, between casts.
        """
        groups = [schemas.input_group(op, index) for index in range(len(inputs))]
        dtypes = _group_dtypes(groups, inputs)
        running = {group: schemas.runnable_dtype(op, group, dtypes[group]) for group in dtypes}
        values: list[Value | None] = []
        for group, x in zip(groups, inputs, strict=True):
            if x is None or (isinstance(x, Value) and x.is_sequence):
                values.append(x)
            elif not isinstance(x, Value):
                values.append(self.const(x, running[group]))
            elif x.dtype == dtypes[group] or group.startswith("tensor("):
                values.append(self.cast(x, running[group]))
            else:
                raise ValueError(f"its operands mix {dtypes[group]} and {x.dtype}")
        while values and values[-1] is None:
            values.pop()

        outputs = self._shared(
            op, values, {k: v for k, v in attributes.items() if v is not None}, count
        )
        widened = {
            k: v for k, v in dtypes.items() if running[k] != v and not k.startswith("tensor(")
        }
        return [
            self.cast(output, widened.get(schemas.output_group(op, index), output.dtype))
            for index, output in enumerate(outputs)
        ]

    def _shared(
        self, op: str, inputs: list[Value | None], attributes: dict[str, Any], count: int
    ) -> list[Value]:
        key = (op, count, *inputs, schemas.freeze(attributes))
        if key not in self._recorded or op.startswith(("Random", "Multinomial", "Bernoulli")):
            self._recorded[key] = self._simplest(op, inputs, attributes, count)
        return self._recorded[key]

    def _simplest(
        self, op: str, inputs: list[Value | None], attributes: dict[str, Any], count: int
    ) -> list[Value]:
        types = schemas.infer(op, inputs, attributes, count)
        if count > 1:
            return self.record(Node(op, inputs, attributes, self.origin), types)
        facts = op, inputs, attributes, folding.refined(op, inputs, attributes, types[0])
        if (same := folding.unchanged(*facts)) is not None:
            return [same]
        if (array := folding.constant(*facts)) is not None:
            return [self.const(array)]
        partial = folding.partial(*facts)
        if partial is not None and np.all(partial == partial):  # No NaN is left.
            return [self.const(partial.astype(np.int64), types[0].dtype)]
        [output] = self.record(Node(op, inputs, attributes, self.origin), [facts[3]])
        output.partial = partial
        return [output]

    def record(self, node: Node, types: Sequence[Type]) -> list[Value]:
        """Add a node as it is, with outputs of the given types."""
        node.outputs = [self.value(kind) for kind in types]
        for output in node.outputs:
            output.node = node
        self._nodes.append(node)
        return list(node.outputs)

    def trace(self, build: Callable[..., Sequence[Value]], *inputs: Value) -> Graph:
        """The graph of `build(*inputs)`, which may use the values of the graphs around it."""
        outer = self._nodes, self._recorded
        self._nodes, self._recorded = [], self._recorded.new_child()
        try:
            outputs = list(build(*inputs))
            return Graph(list(inputs), needed(self._nodes, outputs), outputs)
        finally:
            self._nodes, self._recorded = outer


def _group_dtypes(groups: Sequence[str], inputs: Sequence[Any]) -> dict[str, DType]:
    dtypes: dict[str, DType] = {}
    for group, x in zip(groups, inputs, strict=True):
        if isinstance(x, Value) and not x.is_sequence:
            dtypes.setdefault(group, x.dtype)
    for group, x in zip(groups, inputs, strict=True):
        if x is not None and not isinstance(x, Value) and group not in dtypes:
            dtype = np.asarray(x).dtype
            is_python_float = dtype == np.float64 and not isinstance(x, np.ndarray)
            dtypes[group] = np.dtype(np.float32) if is_python_float else dtype
    return dtypes
