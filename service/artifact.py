"""What the compiler hands to the runtime: a folder of ONNX segments, and this description of it."""

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, Self

from numpy.typing import NDArray
from pydantic import BaseModel

from service.config import Task

Array = NDArray[Any]
Tensors = dict[str, Array]

# A sequence tensor `x` travels with its int64 offsets, as a second tensor `x.lod`.
OFFSETS_SUFFIX = ".lod"
MANIFEST = "artifact.json"
SHAPES_TABLE = "shapes.json"


class Dim(BaseModel):
    kind: Literal["constant", "batch", "batch_multiple", "free", "data"]
    min: int
    max: int | None


class TensorSpec(BaseModel):
    name: str
    dtype: str
    shape: list[int] | None
    """-1 for a size that varies; None where the rank itself does."""
    dims: list[Dim] | None = None


class Segment(BaseModel):
    """An ONNX file that onnxruntime runs."""

    file: str
    inputs: list[str]
    outputs: list[str]
    unwanted_optimisers: list[str] = []


class KernelCall(BaseModel):
    """A custom node between two segments, which a NumPy kernel runs."""

    kernel: str
    origin: str
    inputs: list[str | None]
    outputs: list[str]
    attributes: dict[str, Any]


class Share(BaseModel):
    """How one output of a merged run is handed back to the callers."""

    kind: Literal["rows", "offsets", "whole"]
    axis: int = 0
    counts: str | None = None
    """The output that counts each sample's rows. Without this or `offsets`, all have as many."""
    offsets: str | None = None
    """The output or input that says where each sample's rows start."""
    minus_one_if_empty: bool = False
    """Where there are no rows, the model answers [[-1]] with the offsets [0, 1]."""


class Merging(BaseModel):
    """How requests join into one run, where the graph proves that their rows are independent."""

    outputs: dict[str, Share]


# ("number", [n]), ("input", [name, axis]), or an operation and the positions of earlier formulas.
Formula = tuple[str, list[Any]]


class Condition(BaseModel):
    """Something that the inputs' sizes must satisfy. `holds` and `shown` refer to formulas."""

    holds: int
    origin: str
    phrase: str
    shown: list[int]
    axes: list[tuple[str, int]]


class Sizing(BaseModel):
    """What follows from a request's shapes, in a form that needs no graph."""

    formulas: list[Formula] = []
    conditions: list[Condition] = []
    memory: list[tuple[int, int]] = []
    """In running order, a formula for a number of elements, and the bytes each takes or frees."""
    answer: list[tuple[int, int]] = []
    """The same for the outputs."""

    def __hash__(self) -> int:
        return id(self)


class Plan(BaseModel):
    """One way to run the model, for inputs of certain sizes."""

    shapes: dict[str, list[int]]
    """The input sizes that the plan relies on; -1 is any."""
    steps: list[Segment | KernelCall]
    constants: str | None = None
    """An .npz file of the constants that kernels read."""
    has_loops: bool = False
    merging: Merging | None = None
    sizing: Sizing = Sizing()

    def fits(self, feed: Mapping[str, Array]) -> bool:
        return all(feed[name].shape[axis] == size for name, axis, size in self.fixed_sizes)

    @cached_property
    def fixed_sizes(self) -> list[tuple[str, int, int]]:
        sizes = ((name, *each) for name, shape in self.shapes.items() for each in enumerate(shape))
        return [(name, axis, size) for name, axis, size in sizes if size >= 0]


class Limits(BaseModel):
    """The sizes that the upload's `bounds` allow one input."""

    min: list[int]
    max: list[int | None]
    max_length: int | None = None
    """For a sequence input, the most rows in one sequence."""

    def binds(self) -> bool:
        return any(self.min) or any(most is not None for most in [*self.max, self.max_length])


class Batching(BaseModel):
    mergeable: bool
    reason: str | None = None
    max_size: int = 1


class Verification(BaseModel):
    samples: int
    max_error: float | None
    """The largest absolute difference from Paddle's outputs, if any sample has them."""


class Quantisation(BaseModel):
    precision: Literal["int8"] = "int8"
    error: float
    """Relative to float32, on the held-out samples."""
    calibration_samples: int
    held_out_samples: int
    int8_layers: int
    float32_layers: int
    sizes: Literal["all", "declared"]
    """The input sizes that run in int8. Any others run in float32."""


class Pictures(BaseModel):
    """The task that the model does for pictures, or why it takes only tensors."""

    task: Task | None
    reason: str | None = None
    missing_steps: list[str] = []


class Artifact(BaseModel):
    format: Literal["fluid", "legacy", "pir"]
    inputs: list[TensorSpec]
    outputs: list[TensorSpec]
    bounds: dict[str, Limits] = {}
    batching: Batching
    pictures: Pictures | None = None
    verification: Verification | None = None
    quantisation: Quantisation | None = None
    plans: list[Plan]
    """The plan for the declared sizes comes first. The last one fits every size."""

    @cached_property
    def has_loops(self) -> bool:
        return any(plan.has_loops for plan in self.plans)

    def plan_index(self, feed: Mapping[str, Array]) -> int:
        return next(index for index, plan in enumerate(self.plans) if plan.fits(feed))

    def save(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls.model_validate_json((folder / MANIFEST).read_bytes())
