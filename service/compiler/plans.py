"""Writing graphs into an artifact's folder, as segments and kernel calls."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from service.artifact import KernelCall, Plan, Segment
from service.graph.cutting import cut
from service.graph.ir import Graph, Node
from service.graph.replay import expand_composites
from service.graph.writer import WeightsFile, Writer
from service.ops.custom import KERNELS
from service.rewrites.guards import guarded
from service.rewrites.pipeline import for_this_cpu, simplified
from service.rewrites.sharing import sharing_weights


def write_plans(graphs: Sequence[Graph], output_names: Sequence[str], folder: Path) -> list[Plan]:
    with (folder / "weights.bin").open("wb") as file, sharing_weights():
        weights = WeightsFile(file)
        writers = [Writer(rewritten(graph), output_names, weights) for graph in graphs]
        return [write_plan(writer, folder, f"plan{i}") for i, writer in enumerate(writers)]


def rewritten(graph: Graph, *, portable: bool = False) -> Graph:
    """The graph as it is served. A portable one has only standard operators, and the kernels."""
    plain = simplified(expand_composites(graph, keep=KERNELS))
    return guarded(plain if portable else for_this_cpu(plain))


def write_plan(writer: Writer, folder: Path, stem: str) -> Plan:
    def names(values: Any) -> Any:
        return [None if value is None else writer.name(value) for value in values]

    steps: list[Segment | KernelCall] = []
    constants: dict[str, Any] = {}
    for step in cut(writer.graph):
        wiring = {"inputs": names(step.inputs), "outputs": names(step.outputs)}
        if isinstance(step, Node):
            constants |= {writer.name(x): x.const for x in step.reads if x.const is not None}
            call = {"kernel": step.op, "origin": step.origin, "attributes": step.attributes}
            steps.append(KernelCall.model_validate(call | wiring))
        else:
            file = f"{stem}-{len(steps)}.onnx"
            (folder / file).write_bytes(writer.model(step).SerializeToString())
            steps.append(Segment(file=file, **wiring))
    if constants:
        np.savez(folder / f"{stem}.npz", **constants)
    shapes = {
        writer.name(value): [-1 if size is None else size for size in value.dims]
        for value in writer.graph.inputs
        if any(size is not None for size in value.dims)
    }
    return Plan(
        shapes=shapes,
        steps=steps,
        constants=f"{stem}.npz" if constants else None,
        has_loops=any(node.op == "Loop" for node in writer.graph.walk()),
    )
