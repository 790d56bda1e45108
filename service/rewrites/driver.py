"""Applying rules to a graph until none matches."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial

from service.graph.builder import Builder
from service.graph.ir import Graph, Node, Value
from service.graph.schemas import Type


class Rewriter(Builder):
    """A builder that knows which values have several readers in the graph being rewritten."""

    def __init__(self) -> None:
        super().__init__()
        self.readers: Counter[Value] = Counter()

    def sole(self, value: Value, *ops: str) -> Node | None:
        """The producer of `value`, if it is one of `ops` and a rule that skips it removes it."""
        return producer(value, *ops) if self.readers[value] <= 1 else None


# Given a node with its new inputs and its old outputs, returns a replacement or None.
Rule = Callable[[Rewriter, Node], Value | None]
Step = Callable[[Node], Sequence[Value] | None]


def producer(value: Value, *ops: str) -> Node | None:
    return value.node if value.node is not None and value.node.op in ops else None


class Rules:
    """A set of rules. Call it to register one for the operators that it matches."""

    def __init__(self) -> None:
        self.by_op: dict[str, list[Rule]] = defaultdict(list)

    def __call__(self, *ops: str) -> Callable[[Rule], Rule]:
        def register(rule: Rule) -> Rule:
            for op in ops:
                self.by_op[op].append(rule)
            return rule

        return register


def apply(graph: Graph, *sets: Rules, passes: int = 12) -> Graph:
    """Each pass leaves a correct graph, so running out of them costs only speed."""

    changed = False

    def first_match(g: Rewriter, node: Node) -> list[Value] | None:
        nonlocal changed
        for rules in sets:
            for rule in rules.by_op.get(node.op, ()):
                if (replacement := rule(g, node)) is not None:
                    changed = True
                    return [replacement]
        return None

    for _ in range(passes):
        g, changed = Rewriter(), False
        graph = copy(graph, g, partial(first_match, g))
        if not changed:
            break
    return graph


def copy(graph: Graph, g: Rewriter, step: Step) -> Graph:
    """The graph again, with the nodes that `step` replaces.

    Replacements keep their types, so unlike `replay` this need not infer or fold anything.
    """
    new: dict[Value, Value] = {}

    def value(old: Value) -> Value:
        return new[old] if old.const is None else g.const(old.const)

    def copied(graph: Graph) -> Graph:
        new.update({x: g.value(Type.of(x), x.name) for x in graph.inputs})
        return g.trace(partial(nodes, graph), *map(value, graph.inputs))

    def nodes(graph: Graph, *_: Value) -> list[Value]:
        readers = Counter(value for node in graph.nodes for value in node.reads)
        readers.update(graph.outputs)
        for old in graph.nodes:
            inputs = [None if x is None else value(x) for x in old.inputs]
            attributes = {
                name: copied(item) if isinstance(item, Graph) else item
                for name, item in old.attributes.items()
            }
            node = Node(old.op, inputs, attributes, old.origin, old.outputs, old.composite)
            node.parts_are_alike = old.parts_are_alike
            g.origin = old.origin
            outputs = step(node) or g.record(node, [Type.of(x) for x in old.outputs])
            for before, after in zip(old.outputs, outputs, strict=True):
                new[before] = after
                g.readers[after] += readers[before]
        return [value(output) for output in graph.outputs]

    return copied(graph)
