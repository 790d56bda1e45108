"""Taking a request's tensors in. What their shapes decide is worked out once for each shape."""

from collections.abc import Hashable
from typing import NamedTuple

from service.artifact import OFFSETS_SUFFIX, Artifact, Tensors
from service.runtime.admission import admit, estimate
from service.runtime.feeds import check_feed
from service.runtime.merging import count_rows, merge_key

_SHAPES_KEPT = 1024


class Ticket(NamedTuple):
    """What the batcher needs to know of an admitted feed."""

    key: Hashable | None
    rows: int
    input_bytes: int
    peak_bytes: int
    answer_bytes: int


class Intake:
    def __init__(self, artifact: Artifact) -> None:
        self._artifact = artifact
        self._has_offsets = any(spec.name.endswith(OFFSETS_SUFFIX) for spec in artifact.inputs)
        self._known: dict[Hashable, Ticket] = {}

    def take(self, tensors: Tensors, memory_budget: int) -> list[tuple[Tensors, Ticket]]:
        """The feeds to run, which are the request's parts if only they fit the budget."""
        shapes = memory_budget, *[(name, x.dtype, x.shape) for name, x in tensors.items()]
        if ticket := self._known.get(shapes):
            return [(tensors, ticket)]
        feed = check_feed(self._artifact, tensors)
        parts = [(part, self._ticket(part)) for part in admit(self._artifact, feed, memory_budget)]
        # Offsets, and tensors that had to be cast, are checked by their values.
        if not self._has_offsets and all(x is tensors[name] for name, x in parts[0][0].items()):
            if len(self._known) >= _SHAPES_KEPT:
                self._known.clear()
            self._known[shapes] = parts[0][1]
        return parts

    def _ticket(self, feed: Tensors) -> Ticket:
        key = merge_key(self._artifact, feed)
        rows = 1 if key is None else count_rows(self._artifact, feed)
        input_bytes = sum(array.nbytes for array in feed.values())
        peak_bytes, answer_bytes, _ = estimate(self._artifact, feed)
        return Ticket(key, rows, input_bytes, max(peak_bytes, input_bytes), answer_bytes)
