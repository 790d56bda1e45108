"""An ONNX graph in memory. It is never edited: a pass replays it into a new one."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, cast

import numpy as np

from service.artifact import Array
from service.errors import UnsupportedError

if TYPE_CHECKING:
    from service.graph.builder import Builder

OPSET = 21

DType = np.dtype[Any]
Shape = tuple[int | None, ...]


def static(shape: Shape | None) -> tuple[int, ...] | None:
    """`shape`, if all of it is known."""
    return None if shape is None or None in shape else cast(tuple[int, ...], shape)


class UnknownRankError(UnsupportedError):
    def __init__(self) -> None:
        super().__init__("a tensor whose rank depends on the request")


def _operator(name: str, *, reflected: bool = False) -> Callable[["Value", Any], "Value"]:
    if reflected:
        return lambda x, other: x.builder.op(name, other, x)
    return lambda x, other: x.builder.op(name, x, other)


@dataclass(eq=False)
class Value:
    """A tensor, or a sequence of tensors. Python's operators on it add ONNX nodes."""

    builder: "Builder" = field(repr=False)
    dtype: DType
    shape: Shape | None
    """What holds for every request: None for a size, or a rank, that is not known."""
    is_sequence: bool = False
    const: Array | None = field(default=None, repr=False)
    partial: Array | None = field(default=None, repr=False)
    """The elements of a short integer tensor, such as a shape, with NaN for the unknown ones."""
    node: "Node | None" = field(default=None, repr=False)
    name: str | None = None
    declared: tuple[int, ...] | None = None
    """The shape that Paddle's program gives. Rely on it only through `checks.pinned`."""

    @property
    def dims(self) -> Shape:
        if self.shape is None:
            raise UnknownRankError
        return self.shape

    @property
    def rank(self) -> int:
        return len(self.dims)

    def axis(self, axis: int) -> int:
        """`axis`, counted from the front."""
        if not -self.rank <= axis < self.rank:
            raise ValueError(f"axis {axis} is out of range for a tensor of rank {self.rank}")
        return axis % self.rank

    def __getitem__(self, key: Any) -> "Value":
        return self.builder.index(self, key)

    def __bool__(self) -> bool:
        raise TypeError("a tensor's truth is not known until it runs")

    def __neg__(self) -> "Value":
        return self.builder.op("Neg", self)

    def __invert__(self) -> "Value":
        return self.builder.op("Not", self)

    __add__, __radd__ = _operator("Add"), _operator("Add", reflected=True)
    __sub__, __rsub__ = _operator("Sub"), _operator("Sub", reflected=True)
    __mul__, __rmul__ = _operator("Mul"), _operator("Mul", reflected=True)
    # ONNX's Div: on integers, it truncates.
    __truediv__, __rtruediv__ = _operator("Div"), _operator("Div", reflected=True)
    __matmul__, __rmatmul__ = _operator("MatMul"), _operator("MatMul", reflected=True)
    __mod__ = _operator("Mod")
    __lt__, __le__ = _operator("Less"), _operator("LessOrEqual")
    __gt__, __ge__ = _operator("Greater"), _operator("GreaterOrEqual")
    __and__, __or__ = _operator("And"), _operator("Or")
    __iter__ = None  # Or Python would iterate through __getitem__ for ever.
    __array_ufunc__ = None  # So that `array * value` comes here.


@dataclass(eq=False)
class Node:
    op: str
    inputs: list[Value | None]
    attributes: dict[str, Any]
    origin: str
    """The Paddle operator that the node came from."""
    outputs: list[Value] = field(default_factory=list)
    composite: Callable[..., Any] | None = None
    """For a composite node, the function that made it."""
    body: "Graph | None" = None
    """For a composite node, the same computation in plain ONNX. It reads `inputs` directly."""
    parts_are_alike: bool = False
    """For a Concat, whether its parts must have one shape, though that shape is not known."""
    reads: list[Value] = field(init=False, repr=False)
    """The inputs, and the outer values that a loop's or branch's graphs use."""

    def __post_init__(self) -> None:
        self.reads = [value for value in self.inputs if value is not None]
        for item in self.attributes.values():
            if isinstance(item, Graph):
                self.reads += item.captured()


@dataclass(eq=False)
class Graph:
    inputs: list[Value]
    nodes: list[Node]
    outputs: list[Value]

    def captured(self) -> list[Value]:
        """The constants and outer values that the graph reads."""
        own = {*self.inputs, *(value for node in self.nodes for value in node.outputs)}
        read = dict.fromkeys([*(v for node in self.nodes for v in node.reads), *self.outputs])
        return [value for value in read if value not in own]

    def walk(self) -> Iterator[Node]:
        """Every node, those inside loops and branches included."""
        for node in self.nodes:
            yield node
            for item in node.attributes.values():
                if isinstance(item, Graph):
                    yield from item.walk()


def needed(nodes: Sequence[Node], outputs: Sequence[Value]) -> list[Node]:
    """Those of `nodes` that `outputs` depend on, in order."""
    live, kept = set(outputs), []
    for node in reversed(nodes):
        if not live.isdisjoint(node.outputs):
            live.update(node.reads)
            kept.append(node)
    return kept[::-1]
