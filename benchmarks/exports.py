"""The models to time, and inputs for them."""

import json
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from service.artifact import Array, Tensors

Spec = Mapping[str, Any]


class Export:
    """A folder that holds a Paddle export and a case.json, which README.md describes."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.name = folder.resolve(), folder.name
        self.case = json.loads((folder / "case.json").read_text())
        paths = [self.folder / name for name in self.case["files"]]
        self.program = next(p for p in paths if p.suffix in (".pdmodel", ".json") or _fluid(p))
        self.weights = next((p for p in paths if p.suffix == ".pdiparams"), None)
        self.legacy = self.program.suffix != ".json"

    def contents(self, *others: str) -> dict[str, bytes]:
        return {name: (self.folder / name).read_bytes() for name in (*self.case["files"], *others)}

    def inputs(self, seed: int = 0, shapes: Mapping[str, list[int]] | None = None) -> Tensors:
        """Made from `bench_inputs`, at other `shapes` if given, or else the last sample's."""
        random = np.random.default_rng(seed)
        if specs := self.case.get("bench_inputs"):
            return {
                name: _generate(spec, (shapes or {}).get(name, spec["shape"]), random)
                for name, spec in specs.items()
            }
        sample = np.load(max(self.folder.glob("sample*.npz")))
        feed = {key[3:]: sample[key] for key in sample if key.startswith("in.")}
        return feed | {f"{key[4:]}.lod": sample[key] for key in sample if key.startswith("lod.")}


def find_exports(folders: Iterable[Path]) -> dict[str, Export]:
    cases = sorted(case for folder in folders for case in folder.glob("*/case.json"))
    return {case.parent.name: Export(case.parent) for case in cases}


def picture_like(shape: list[int], random: np.random.Generator) -> Array:
    return sum(_patches(shape, side, random) for side in (1, 6, 16, 40, 100, 300))


def _fluid(path: Path) -> bool:
    return path.name == "__model__"


def _generate(spec: Spec, shape: list[int], random: np.random.Generator) -> Array:
    match spec["fill"]:
        case "constant":
            values = np.broadcast_to(spec["value"], shape)
        case "integers":
            values = random.integers(spec["low"], spec["high"], shape)
        case "cells":
            cells = random.choice(math.prod(spec["grid"]), shape[0], replace=False)
            values = np.column_stack(np.unravel_index(cells, spec["grid"]))
        case "uniform":
            values = spec["mean"] + spec["std"] * math.sqrt(3) * random.uniform(-1, 1, shape)
        case "image":
            values = picture_like(shape, random)
        case fill:
            raise ValueError(f"The fill {fill!r} is not known.")
    return np.ascontiguousarray(values, spec["dtype"])


def _patches(shape: list[int], side: int, random: np.random.Generator) -> Array:
    """Squares of one value each. A detector finds nothing in plain noise, and so skips work."""
    *planes, height, width = shape
    coarse = random.uniform(-0.7, 0.7, (*planes, height // side + 1, width // side + 1))
    return coarse.repeat(side, -2).repeat(side, -1)[..., :height, :width]
