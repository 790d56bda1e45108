"""Every Prometheus metric. Labels hold only stored models' names and words of our own."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate

import prometheus_client
from prometheus_client import Counter, Gauge
from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import REGISTRY, Collector
from prometheus_client.utils import floatToGoString

prometheus_client.disable_created_metrics()  # type: ignore[no-untyped-call]

STAGES = ("decode", "queue", "run", "encode")
_STEPS = (1, 1.5, 2.5, 4, 6)
SECONDS = [round(step * 10.0**power, 5) for power in range(-4, 2) for step in _STEPS]


class _Buckets:
    def __init__(self, bounds: Sequence[float]) -> None:
        self._bounds = bounds
        self.counts = [0] * (len(bounds) + 1)
        self.sum = 0.0

    def observe(self, value: float) -> None:
        self.counts[bisect_left(self._bounds, value)] += 1
        self.sum += value


class _Histogram(Collector):
    """Observed only on the event loop, so it can do without the locks of the library's own."""

    def __init__(self, name: str, text: str, labels: list[str], bounds: Sequence[float]) -> None:
        self._name, self._text, self._labels = name, text, labels
        self._edges = [*map(floatToGoString, bounds), "+Inf"]
        self.series: dict[tuple[str, ...], _Buckets] = defaultdict(lambda: _Buckets(bounds))
        REGISTRY.register(self)

    def forget(self, *labels: str) -> None:
        for key in [key for key in self.series if key[: len(labels)] == labels]:
            del self.series[key]

    def collect(self) -> Iterator[HistogramMetricFamily]:
        family = HistogramMetricFamily(self._name, self._text, labels=self._labels)
        for labels, buckets in self.series.copy().items():
            counts = zip(self._edges, accumulate(buckets.counts), strict=True)
            family.add_metric(labels, list(counts), buckets.sum)
        yield family


REQUESTS = _Histogram(
    "paddleport_request_seconds",
    "Time to answer a prediction. The model is empty where the request reached none.",
    ["model", "version", "status"],
    SECONDS,
)
STAGE = _Histogram(
    "paddleport_stage_seconds",
    "Time that a prediction spent in each stage: decode, queue, run, encode.",
    ["model", "stage"],
    SECONDS,
)
BATCHES = _Histogram(
    "paddleport_batch_requests",
    "Requests merged into one run.",
    ["model"],
    [2**power for power in range(9)],
)
CONVERSIONS = _Histogram(
    "paddleport_conversion_seconds",
    "Time to convert a model, by result: ok or failed.",
    ["result"],
    [0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 180, 600],
)
QUEUE_DEPTH = Gauge("paddleport_queue_depth", "Requests waiting for a run.", ["model"])
QUEUE_LIMIT = Gauge("paddleport_queue_limit", "Requests that may wait for one version.")
REFUSALS = Counter("paddleport_refusals", "Error answers on any route, by their code.", ["code"])
CACHE_HITS = Counter("paddleport_cache_hits", "Hits, by cache: session or disk.", ["cache"])
CACHE_MISSES = Counter("paddleport_cache_misses", "Misses, by cache: session or disk.", ["cache"])
CACHE_EVICTIONS = Counter("paddleport_cache_evictions", "Sessions unloaded to make room.")
CACHE_BYTES = Gauge("paddleport_cache_bytes", "Estimated size of the loaded sessions.")
CACHE_BUDGET = Gauge("paddleport_cache_budget_bytes", "Room for loaded sessions.")
ENGINE_RESTARTS = Counter(
    "paddleport_engine_restarts", "Engine restarts, by reason: crash or deadline.", ["reason"]
)
MEMORY = Gauge(
    "paddleport_memory_bytes",
    "Resident memory, by process: http, engine, compiler or json.",
    ["process"],
)
MEMORY_BUDGET = Gauge("paddleport_memory_budget_bytes", "Memory that all processes may use.")
STORE_UP = Gauge("paddleport_store_up", "Whether the store answered when last asked.")

# rate() misses the first step of a series that did not start at zero.
for _counter, _values in [
    (CACHE_HITS, ["session", "disk"]),
    (CACHE_MISSES, ["session", "disk"]),
    (ENGINE_RESTARTS, ["crash", "deadline"]),
    (REFUSALS, ["queue_full", "too_large", "deadline_exceeded", "unavailable"]),
    (REFUSALS, ["internal_error", "engine_crashed", "engine_lost"]),
    (REFUSALS, ["model_unavailable", "store_unavailable", "disk_full"]),
]:
    for _value in _values:
        _counter.labels(_value)
CONVERTED, NOT_CONVERTED = CONVERSIONS.series["ok",], CONVERSIONS.series["failed",]


class Meter:
    """Records the predictions of one version of a model, or of a pipeline."""

    def __init__(self, model: str, version: int | str) -> None:
        self._labels = (model, str(version))
        self._answers: dict[int, _Buckets] = {}
        if model:
            self._stages = {stage: STAGE.series[model, stage] for stage in STAGES}
            self._batches = BATCHES.series[model,]
            self._answers[200] = REQUESTS.series[*self._labels, "200"]
        self.runs = 0
        self.rows = 0
        self.stage_seconds = dict.fromkeys(STAGES, 0.0)

    def stage(self, stage: str, seconds: float) -> None:
        self._stages[stage].observe(seconds)
        self.stage_seconds[stage] += seconds

    def batch(self, requests: int, rows: int) -> None:
        self._batches.observe(requests)
        self.runs += 1
        self.rows += rows

    def answer(self, status: int, seconds: float) -> None:
        if status not in self._answers:
            self._answers[status] = REQUESTS.series[*self._labels, str(status)]
        self._answers[status].observe(seconds)

    def totals(self, *, succeeded: bool) -> tuple[int, float]:
        """How many requests succeeded, or failed, and the seconds that they took."""
        chosen = [b for status, b in self._answers.items() if (status == 200) == succeeded]
        return sum(sum(b.counts) for b in chosen), sum(b.sum for b in chosen)

    def close(self, *, last_version: bool) -> None:
        model = self._labels[0]
        REQUESTS.forget(*self._labels)
        if last_version:
            STAGE.forget(model)
            BATCHES.forget(model)


NO_MODEL = Meter("", "")
