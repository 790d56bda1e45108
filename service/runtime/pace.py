"""Choosing a model's batch size from what its runs have cost.

On a CPU a bigger batch can be slower, as its tensors fall out of the cache. So sizes go in powers
of two, and the choice climbs towards the one that takes the least time for each byte of them.
"""

import math
from collections import defaultdict, deque
from statistics import median

TRIP_SECONDS = 0.0002  # What it costs both processes to pass a batch there and back.
_FIRST_SIZE = 4
_RUNS_TO_JUDGE = 3
_RUNS_KEPT = 9
_RUNS_BETWEEN_TRIALS = 256
# Twice the batch makes each caller wait twice as long, which has to buy something.
_WORTH_DOUBLING = 1.03
_LONGEST_MERGED_SECONDS = 0.5
# A batch shares the reading of the weights. Once its tensors pass both the cache and half of those,
# it gains nothing, so trying it only costs.
_CACHE_BYTES = 16 * 2**20
# It also shares the many small steps of a loop. That may be worth going further, for a clear gain.
_FURTHER_WITH_LOOPS, _WORTH_DOUBLING_FURTHER = 8, 1.15


class Pace:
    def __init__(self, largest: int, weights_bytes: int = 0, has_loops: bool = False) -> None:
        self._cache_bytes = max(_CACHE_BYTES, weights_bytes // 2)
        self._most_bytes = self._cache_bytes * (_FURTHER_WITH_LOOPS if has_loops else 1)
        self._top = _level(largest)
        self._largest = largest
        self._costs: dict[int, deque[float]] = defaultdict(lambda: deque(maxlen=_RUNS_KEPT))
        self._judged: dict[int, float] = {}
        self._runs = 0
        self.size = min(_FIRST_SIZE, largest)
        """The most samples that the next batch should have."""
        self.run_seconds = math.inf
        """What the latest runs took in the engine, each."""

    def record(self, rows: int, peak_bytes: int, seconds: float) -> None:
        level = _level(rows)
        if level > self._top or not peak_bytes:
            return
        costs = self._costs[level]
        doublings_further = max(math.log2(peak_bytes / self._cache_bytes), 0)
        costs.append(seconds / peak_bytes * _WORTH_DOUBLING_FURTHER**doublings_further)
        if len(costs) >= _RUNS_TO_JUDGE:
            self._judged[level] = median(costs) * _WORTH_DOUBLING**level
        self._runs += 1
        affordable = int(_LONGEST_MERGED_SECONDS * rows / max(seconds, 1e-9))
        fitting = self._most_bytes * rows // peak_bytes
        self.size = max(min(2 ** self._next_level(), self._largest, affordable, fitting), 1)

    def _next_level(self) -> int:
        judged = self._judged
        if not judged:
            return _level(_FIRST_SIZE)
        best = min(judged, key=judged.__getitem__)
        if self._runs % _RUNS_BETWEEN_TRIALS == 0:  # The traffic and the machine's load change.
            for level in self._costs.keys() - {best}:
                del self._costs[level]
                judged.pop(level, None)
        trials = [
            level
            for level in (best + 1, best - 1)
            if 0 <= level <= self._top and level not in judged
        ]
        # Taking turns, because the traffic may never fill one of them.
        return trials[self._runs % len(trials)] if trials else best


def _level(rows: int) -> int:
    return (rows - 1).bit_length()
