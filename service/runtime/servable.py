"""A compiled model, as the runtime is given it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path

from service.artifact import Artifact
from service.config import BatchingChoice
from service.metrics import Meter
from service.runtime.intake import Intake
from service.runtime.pace import Pace


@dataclass(eq=False)
class Servable:
    artifact: Artifact
    folder: Path
    size: int
    """The bytes of the artifact's files."""
    batching: BatchingChoice
    repair: Callable[[], Awaitable[object]]
    """Checks the folder, and rebuilds it if it is damaged."""
    meter: Meter = field(init=False)
    """Set once the model has a version: an upload is loaded before it is stored."""
    intake: Intake = field(init=False)
    pace: Pace = field(init=False)

    def __post_init__(self) -> None:
        self.intake = Intake(self.artifact)
        self.pace = Pace(self.artifact.batching.max_size, self.size, self.artifact.has_loops)
